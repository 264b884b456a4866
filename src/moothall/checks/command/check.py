"""Run the user's command on a draft, and turn its exit status into a verdict."""

import json
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from moothall.checks.command.screening import find_subversion
from moothall.checks.command.second_run import run_tests_separately
from moothall.checks.sandboxed import EVIDENCE_LIMIT, SandboxedCheck
from moothall.formats.text import shorten
from moothall.parsing.code.layout import DEFAULT_MAIN_FILE
from moothall.protocol.work.content import FileName
from moothall.protocol.work.terms import CommandTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft
from moothall.sandbox import exit_guard, interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import Program, ProgramResult
from moothall.sandbox.run import run_program

_DISABLES_GUARD = re.compile(
    r"python[\d.]*(\s+-\w+)*\s+-[a-zA-Z]*[IES]|\benv -i\b|PYTHONPATH=(?!\S*PYTHONPATH)"
)
_WAYS_TO_EXIT = re.compile(rb"(?i)exit|quit|exec[lv]|skip|ctypes")


def _shell(isolation: Isolation) -> tuple[str, str]:
    return ("cmd", "/c") if (sys.platform, isolation) == ("win32", "none") else ("sh", "-c")


class Command(SandboxedCheck):
    """A command exits with 0. The draft is in its working folder, and its text is on stdin."""

    key: ClassVar[str] = "command"
    run: Annotated[str | tuple[str, ...], Field(min_length=1)] = Field(kw_only=False)
    """A line for the shell, or a list of words."""
    saves: FileName = DEFAULT_MAIN_FILE
    """The name for the draft's code, such as main.c."""

    @property
    def main_file(self) -> str:
        return self.saves

    def terms(self) -> CommandTerms:
        self.require_portable()
        return CommandTerms(check="command", run=self.run, saves=self.saves)

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        python = await interpreter.find(self.interpreter, isolation)
        if reason := find_subversion(files, self.saves, self.files, python.modules):
            return Verdict("reject", reason)

        program = Program(
            command=(*_shell(isolation), self.run) if isinstance(self.run, str) else self.run,
            files=files,
            given=self.given_files,
            stdin=draft.text.encode(),
            interpreter=self.interpreter,
            limits=self.limits,
            python_path=_exit_guard_files(files),
        )
        verdict = _verdict_on(program, await run_program(program, isolation))
        if verdict.outcome != "pass":
            return verdict

        script = self._full_script()
        if self.files and _DISABLES_GUARD.search(script) and _may_exit(files):
            reason = (
                "The draft may have ended the command early, which cannot be seen when Python runs "
                "with -I, -E, -S or a PYTHONPATH of its own. Leave that out, or add to $PYTHONPATH."
            )
            return Verdict("inconclusive", reason)
        second = await run_tests_separately(self, script, draft.text, files, isolation)
        return replace(verdict, unseen=second.unseen) if second.outcome == "pass" else second

    def _full_script(self) -> str:
        """Return the command's text, with that of the user's shell scripts, which it may start."""
        scripts = [path.read_text(errors="replace") for path in self.files if path.suffix == ".sh"]
        line = self.run if isinstance(self.run, str) else shlex.join(self.run)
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


def _exit_guard_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files that install `exit_guard` in every Python that the command starts."""
    if not any(name.endswith(".py") for name in files):
        return {}
    return {
        "sitecustomize.py": Path(exit_guard.__file__).read_bytes(),
        exit_guard.DRAFT_FILES: json.dumps(list(files)).encode(),
    }


def _may_exit(files: Mapping[str, bytes]) -> bool:
    """Return whether the draft mentions a way to exit, before its `if __name__` block."""
    sources = (content for name, content in files.items() if name.endswith(".py"))
    return any(_WAYS_TO_EXIT.search(source.partition(b"\nif __name__")[0]) for source in sources)
