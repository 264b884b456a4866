"""A compiler, linter or simulator as a check."""

import re
import sys
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

from pydantic import Field

from moothall.checks.execution import EVIDENCE_LIMIT, SOLUTION, Execution
from moothall.client.work import Draft
from moothall.protocol.content import FileName
from moothall.protocol.terms import CommandTerms
from moothall.protocol.verdicts import Outcome, Verdict
from moothall.reading.entries import options
from moothall.reading.text import shorten
from moothall.sandbox import interpreter
from moothall.sandbox.choice import Isolation
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import Program
from moothall.sandbox.run import run


def _shell(isolation: Isolation) -> tuple[str, str]:
    return ("cmd", "/c") if (sys.platform, isolation) == ("win32", "none") else ("sh", "-c")


@options
class Command(Execution):
    """A command exits with 0. The draft is in its working folder, and its text is on stdin."""

    key: ClassVar[str] = "command"
    run: Annotated[str | tuple[str, ...], Field(min_length=1)]
    """A line for the shell, or a list of words."""
    _: KW_ONLY
    saves: FileName = SOLUTION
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
        stdin = draft.text.encode()
        ended = await run(
            Program(words, files, self.given, stdin, self.interpreter, self.limits), isolation
        )
        output = shorten(ended.output.strip(), EVIDENCE_LIMIT)
        if ended.exceeded:
            return Verdict("reject", f"It exceeded the limit of {ended.exceeded}.", evidence=output)
        # The shell's 127 and 126 may also come from a command in the draft, which is its own fault.
        lacking = re.search(r"(\S+): (?:not found|command not found|Permission denied)", output)
        ours = lacking and ended.code in (126, 127) and lacking[1] in " ".join(words).split()
        if ours or (ended.code == NOT_STARTED and "The sandbox could not" in output):
            reason = (
                f"The command could not be run ({output:.200}). Install it, or list it in `files`."
            )
            return Verdict("inconclusive", reason)
        outcome: Outcome = "reject" if ended.code else "pass"
        return Verdict(outcome, f"The command exited with {ended.code}.", evidence=output)
