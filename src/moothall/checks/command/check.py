"""A compiler, linter or simulator as a check."""

import json
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from moothall.checks.command.second_run import (
    find_non_python_exit,
    is_pytest_setting,
    run_tests_separately,
)
from moothall.checks.python_tests.check import PythonTests
from moothall.checks.sandboxed import DEFAULT_MAIN_FILE, EVIDENCE_LIMIT, SandboxedCheck
from moothall.formats.text import shorten
from moothall.protocol.work.content import FileName
from moothall.protocol.work.terms import CommandTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft
from moothall.sandbox import exit_guard, interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import Program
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
        words = (*_shell(isolation), self.run) if isinstance(self.run, str) else self.run
        modules = (await interpreter.find(self.interpreter, isolation)).modules
        for name in files.keys() - {self.saves}:
            if (stem := name.partition("/")[0].partition(".")[0]) in modules and ".py" in name:
                return Verdict("reject", f"{name} would hide the module {stem}. Rename it.")
            if self.given_files and is_pytest_setting(name, files[name]):
                return Verdict("reject", f"{name} could change how the tests run. Leave it out.")
        if exiting := find_non_python_exit(files, self.files):
            reason = f"{exiting} could end the tests before they have finished. Remove its exit."
            return Verdict("reject", reason)
        stdin = draft.text.encode()
        program = Program(
            words,
            files,
            self.given_files,
            stdin,
            self.interpreter,
            self.limits,
            _exit_guard_files(files),
        )
        ended = await run_program(program, isolation)
        output = shorten(ended.output.strip(), EVIDENCE_LIMIT)
        if ended.exceeded_limit:
            return Verdict(
                "reject", f"It exceeded the limit of {ended.exceeded_limit}.", evidence=output
            )
        # The shell's 127 and 126 may also come from a command in the draft, which is its own fault.
        lacking = re.search(r"(\S+): (?:not found|command not found|Permission denied)", output)
        ours = lacking and ended.code in (126, 127) and lacking[1] in " ".join(words).split()
        if ours or (ended.code == NOT_STARTED and "The sandbox could not" in output):
            reason = (
                f"The command could not be run ({output:.200}). Install it, or list it in `files`."
            )
            return Verdict("inconclusive", reason)
        script = self._full_script()
        is_unguarded = self.files and _DISABLES_GUARD.search(script)
        if not ended.code and is_unguarded and _may_exit(files):
            reason = (
                "The draft may have ended the command early, which cannot be seen when Python runs "
                "with -I, -E, -S or a PYTHONPATH of its own. Leave that out, or add to $PYTHONPATH."
            )
            return Verdict("inconclusive", reason)
        reason = f"The command exited with {ended.code}."
        if ended.code:
            return Verdict("reject", reason, evidence=output)
        tests = PythonTests(
            source="", files=self.files, interpreter=self.interpreter, limits=self.limits
        )
        second = await run_tests_separately(tests, script, draft.text, files, isolation)
        if second.outcome != "pass":
            return second
        return Verdict("pass", reason, evidence=output, unseen=second.unseen)

    def _full_script(self) -> str:
        """The command's text, and that of the user's shell scripts, which it may start."""
        scripts = [path.read_text(errors="replace") for path in self.files if path.suffix == ".sh"]
        line = self.run if isinstance(self.run, str) else shlex.join(self.run)
        return "\n".join([line, *scripts])


def _exit_guard_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    if not any(name.endswith(".py") for name in files):
        return {}
    return {
        "sitecustomize.py": Path(exit_guard.__file__).read_bytes(),
        exit_guard.DRAFT_FILES: json.dumps(list(files)).encode(),
    }


def _may_exit(files: Mapping[str, bytes]) -> bool:
    """Whether the draft mentions a way to exit, before its `if __name__` block."""
    sources = (content for name, content in files.items() if name.endswith(".py"))
    return any(_WAYS_TO_EXIT.search(source.partition(b"\nif __name__")[0]) for source in sources)
