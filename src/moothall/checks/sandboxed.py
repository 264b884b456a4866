"""Extract the code from a draft for the checks that run it in a sandbox."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from moothall.checks.check import Check
from moothall.config.options import OneOrMore
from moothall.config.paths import ExistingPath, walk_files
from moothall.errors import SetupError
from moothall.parsing.code.blocks import NOT_RUN, REPLACED
from moothall.parsing.code.files import main_candidates
from moothall.parsing.code.layout import DEFAULT_MAIN_FILE, CodeLayout, is_same_code, lay_out_code
from moothall.protocol.values import sha256
from moothall.protocol.work.content import contents_by_name
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.sandbox import interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.program import Limits
from moothall.threads import run_in_thread

EVIDENCE_LIMIT = 1500
"""Characters of a run's output that go back to the author."""
_GIVE_ONE_VERSION = "Of several versions, the last was tested. Give only one."


def expand_folders(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield each path that is a file, and the files within each that is a folder."""
    for path in paths:
        if path.is_dir():
            yield from (file for _, file in walk_files(path))
        else:
            yield path


def layout_of(draft: Draft, main_file: str) -> CodeLayout:
    """Work out which of the draft's code blocks and files make up its program."""
    files = contents_by_name(draft.artifacts)
    return lay_out_code(draft.text, files, draft.goal, main_file)


def check_unrun_blocks(layout: CodeLayout) -> Verdict:
    """Reject a draft whose text shows code that would pass for tested, and is not.

    A passing verdict lists the blocks that are marked as not run, in `unseen`.
    """
    if layout.conflict:
        return Verdict("reject", layout.conflict)
    for block in layout.unrun:
        if not block.is_marked:
            return Verdict(
                "reject",
                f"Code block {block.number} would not be run. Remove it, or put the line "
                f"'{NOT_RUN}' above it.",
            )
    unseen = (
        f"code block {block.number} of the answer, marked as not run" for block in layout.unrun
    )
    return Verdict("pass", unseen=tuple(unseen))


class SandboxedCheck(Check):
    """A check that runs the draft's code. A subclass implements `execute`."""

    kind: ClassVar[EvidenceKind] = "executed"
    files: OneOrMore[ExistingPath] = ()
    """Files and folders that appear beside the draft under their own names, read-only."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages, such as .venv/bin/python."""
    limits: Limits = Field(default_factory=Limits)
    """For each run."""

    def fingerprint(self) -> object:
        within = expand_folders(path for path in self.files if path.is_dir())
        files = (f for f in (*self.files, *within) if f.is_file() and f.suffix != ".pyc")
        contents = [[file.name, sha256(file.read_bytes())] for file in files]
        return [super().fingerprint(), contents]

    def require_portable(self) -> None:
        """Raise SetupError if the check depends on this machine, so that `by` cannot run it."""
        if self.files or self.interpreter or self.limits != Limits():
            raise SetupError(
                "With `by`, a check cannot set files, interpreter or limits. Remove one."
            )

    async def prepare(self, resources: RunResources) -> None:
        await interpreter.find(self.interpreter, resources.isolation)
        if len(self.given_files) < len(self.files):
            raise SetupError(f"Two `files` of {self.label} have the same name. Give their folders.")

    @property
    def given_files(self) -> dict[str, bytes | Path]:
        """The user's `files`, by the names that they have in the sandbox."""
        return {path.resolve().name: path for path in self.files}

    @property
    def main_file(self) -> str:
        """The file that the draft's code goes in, unless the draft names its own files."""
        return DEFAULT_MAIN_FILE

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        isolation = work.context.resources.isolation
        layout = await run_in_thread(layout_of, draft, self.main_file)
        blocks = check_unrun_blocks(layout)
        if blocks.outcome != "pass":
            return blocks
        try:
            files = self._files_to_run(draft, layout)
        except ValueError as fault:
            return Verdict("reject", str(fault))
        verdict = await self.examine_files(files, draft, work)
        if verdict.outcome == "reject" and REPLACED in layout.unrun.values():
            verdict = replace(verdict, suggestion=verdict.suggestion or _GIVE_ONE_VERSION)
        return replace(verdict, sandbox=isolation, unseen=(*verdict.unseen, *blocks.unseen))

    def _files_to_run(self, draft: Draft, layout: CodeLayout) -> dict[str, bytes]:
        """Return the draft's files, or raise ValueError with the reason to reject the draft.

        Code in the text must be the code that is run, since the text is delivered too.
        """
        files = contents_by_name(draft.artifacts)
        written = dict(layout.named)
        if layout.main:
            written.setdefault(self.main_file, layout.main)
        for name, text in written.items():
            content = files.setdefault(name, text.encode())
            if not is_same_code(content.decode(errors="replace"), text):
                raise ValueError(f"The draft gives two different contents for {name}.")
        candidates = main_candidates(list(files), self.main_file)
        if len(candidates) == 1:
            files.setdefault(self.main_file, files[candidates[0]])
        for name in files:
            if name.partition("/")[0] in self.given_files:
                raise ValueError(f"The draft may not replace {name}, which is given.")
            if any(other.startswith(f"{name}/") for other in files):
                raise ValueError(f"The draft has both a file and a folder named {name}.")
        return files

    async def examine_files(self, files: Mapping[str, bytes], draft: Draft, work: Work) -> Verdict:
        """Return the verdict on the draft's `files`. By default, they are run by themselves."""
        return await self.execute(files, draft, work.context.resources.isolation)

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        """Run the draft's `files`, and return the verdict."""
        raise NotImplementedError
