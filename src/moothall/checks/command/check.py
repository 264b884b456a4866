"""Run the user's command on a draft, and turn its exit status into a verdict."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from moothall.checks.command.repository.attachments import (
    attached_repository,
    copy_with_draft,
    without_unused_alias,
)
from moothall.checks.command.repository.gate import check_change
from moothall.checks.command.screening import find_subversion
from moothall.checks.command.second_run import run_tests_separately
from moothall.checks.sandboxed import EVIDENCE_LIMIT, SandboxedCheck
from moothall.errors import SetupError
from moothall.formats.text import shorten
from moothall.parsing.code.layout import DEFAULT_MAIN_FILE
from moothall.protocol.work.content import FileName
from moothall.protocol.work.terms import CommandTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.project.environment import find_environment
from moothall.runtime.project.run import ProjectCommand
from moothall.runtime.project.setup_faults import require_runner
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.sandbox import exit_guard, interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import Program, ProgramResult
from moothall.sandbox.run import run_program
from moothall.workspace.working_copy import BadPatch

_DISABLES_GUARD = re.compile(
    r"python[\d.]*(\s+-\w+)*\s+-[a-zA-Z]*[IES]|\benv -i\b|PYTHONPATH=(?!\S*PYTHONPATH)"
)
_WAYS_TO_EXIT = re.compile(rb"(?i)exit|quit|exec[lv]|skip|ctypes")


def _shell(isolation: Isolation) -> tuple[str, str]:
    return ("cmd", "/c") if (sys.platform, isolation) == ("win32", "none") else ("sh", "-c")


class Command(SandboxedCheck):
    """A command exits with 0. The draft is in its working folder, and its text is on stdin.

    In a repository, it runs on a copy with the change applied, and with the tests as they were.
    """

    key: ClassVar[str] = "command"
    run: Annotated[str | tuple[str, ...], Field(min_length=1)] | None = Field(
        default=None, kw_only=False
    )
    """A line for the shell, or a list of words."""
    input: str | None = None
    """The input that holds the line, in place of `run`."""
    saves: FileName = DEFAULT_MAIN_FILE
    """The name for the draft's code, such as main.c."""
    fixes: bool = False
    """In a repository: some test must go from failing to passing, and tests that failed before
    may go on failing if they have nothing to do with the change."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if (self.run is None) == (self.input is None):
            raise SetupError("command needs one of: the command to run, or `input`.")
        return self

    @property
    def main_file(self) -> str:
        return self.saves

    @property
    def reads(self) -> str | None:
        return self.input

    def terms(self) -> CommandTerms:
        self.require_portable()
        return CommandTerms(
            check="command", run=self.run, input=self.input, saves=self.saves, fixes=self.fixes
        )

    def validate_inputs(self, inputs: Mapping[str, str]) -> None:
        self._command(inputs)

    async def prepare(self, resources: RunResources) -> None:
        await super().prepare(resources)
        if not resources.has_workspace:
            return
        project = resources.project
        environment = await find_environment(self.interpreter, project, resources.isolation)
        if self.run:
            require_runner(self._command({}).line, environment)
        for name in self.given_files:
            if project and (project / name).exists():
                raise SetupError(
                    f"The workspace has its own {name}. Leave that out of the check's `files`."
                )

    def _command(self, inputs: Mapping[str, str]) -> ProjectCommand:
        run = self.run or inputs.get(self.input or "", "").strip()
        if not run:
            raise SetupError(f'The command is missing. Give it as -i {self.input}="COMMAND".')
        return ProjectCommand(run, self.interpreter, self.limits, self.files)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if copy := work.context.copy:
            command = self._command(draft.inputs)
            return await check_change(copy, command, draft, work, must_fix=self.fixes)
        return await super().examine(draft, work)

    async def examine_files(self, files: Mapping[str, bytes], draft: Draft, work: Work) -> Verdict:
        attached = attached_repository(work, has_own_files=bool(self.files))
        if not attached:
            return await super().examine_files(files, draft, work)
        command = self._command(draft.inputs)
        files = without_unused_alias(files, self.saves, attached, command.line)
        tops = {name.partition("/")[0] for name in attached}
        given = tuple(path for path in self.files if path.resolve().name not in tops)
        try:
            async with copy_with_draft(attached, files) as copy:
                command = replace(command, given=given)
                return await check_change(copy, command, draft, work, must_fix=self.fixes)
        except BadPatch as fault:
            return Verdict("reject", str(fault))

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        command = self._command(draft.inputs)
        python = await interpreter.find(self.interpreter, isolation)
        if reason := find_subversion(files, self.saves, self.files, python.modules):
            return Verdict("reject", reason)

        run = command.run
        program = Program(
            command=(*_shell(isolation), run) if isinstance(run, str) else run,
            files=files,
            given=self.given_files,
            stdin=draft.text.encode(),
            interpreter=self.interpreter,
            limits=self.limits,
            python_path=exit_guard.files_for(list(files)),
        )
        verdict = _verdict_on(program, await run_program(program, isolation))
        if verdict.outcome != "pass":
            return verdict

        script = self._full_script(command.line)
        if self.files and _DISABLES_GUARD.search(script) and _may_exit(files):
            reason = (
                "The draft may have ended the command early, which cannot be seen when Python runs "
                "with -I, -E, -S or a PYTHONPATH of its own. Leave that out, or add to $PYTHONPATH."
            )
            return Verdict("inconclusive", reason)
        second = await run_tests_separately(self, script, draft.text, files, isolation)
        return replace(verdict, unseen=second.unseen) if second.outcome == "pass" else second

    def _full_script(self, line: str) -> str:
        """Return the command's text, with that of the user's shell scripts, which it may start."""
        scripts = [path.read_text(errors="replace") for path in self.files if path.suffix == ".sh"]
        return "\n".join([line, *scripts])


def _verdict_on(program: Program, result: ProgramResult) -> Verdict:
    output = shorten(result.output.strip(), EVIDENCE_LIMIT)
    if result.exceeded_limit:
        reason = f"It exceeded the limit of {result.exceeded_limit}."
        return Verdict("reject", reason, evidence=output)
    if _failed_to_start(program, result.code, output):
        reason = f"The command could not be run ({output:.200}). Install it, or list it in `files`."
        return Verdict("inconclusive", reason)
    reason = f"The command exited with {result.code}."
    return Verdict("reject" if result.code else "pass", reason, evidence=output)


def _failed_to_start(program: Program, code: int, output: str) -> bool:
    if code == NOT_STARTED:
        return "The sandbox could not" in output
    # The shell's 127 and 126 may also come from a command in the draft, which is its own fault.
    missing = re.search(r"(\S+): (?:not found|command not found|Permission denied)", output)
    return bool(missing and code in (126, 127) and missing[1] in " ".join(program.command).split())


def _may_exit(files: Mapping[str, bytes]) -> bool:
    """Return whether the draft mentions a way to exit, before its `if __name__` block."""
    sources = (content for name, content in files.items() if name.endswith(".py"))
    return any(_WAYS_TO_EXIT.search(source.partition(b"\nif __name__")[0]) for source in sources)
