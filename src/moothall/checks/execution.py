"""What the checks that run a draft have in common."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field, replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import BeforeValidator

from moothall.checks.check import Check, options
from moothall.client.kit import Kit
from moothall.client.work import Draft, Work
from moothall.errors import SetupError
from moothall.protocol.values import sha256
from moothall.protocol.verdicts import EvidenceKind, Verdict
from moothall.reading.code import main_code, named_files
from moothall.reading.options import listed
from moothall.reading.paths import ExistingPath
from moothall.sandbox import interpreter
from moothall.sandbox.choice import Isolation
from moothall.sandbox.program import Limits

SOLUTION = "solution.py"
EVIDENCE_LIMIT = 1500
"""Characters of a run's output that go back to the author."""


@options
class Execution(Check):
    kind: ClassVar[EvidenceKind] = "executed"
    _: KW_ONLY
    files: Annotated[tuple[ExistingPath, ...], BeforeValidator(listed)] = ()
    """Files and folders that appear beside the draft, read-only."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages."""
    limits: Limits = field(default_factory=Limits)

    def fingerprint(self) -> object:
        contents = [sha256(path.read_bytes()) for path in self.files if path.is_file()]
        return [super().fingerprint(), contents]

    async def prepare(self, kit: Kit) -> None:
        _ = kit.isolation
        if self.interpreter:
            interpreter.inspect(self.interpreter)
        if len(self.given) < len(self.files):
            raise SetupError(f"Two `files` of {self.label} have the same name. Give their folders.")

    @property
    def given(self) -> dict[str, bytes | Path]:
        return {path.resolve().name: path for path in self.files}

    @property
    def main_file(self) -> str:
        """Where the draft's code goes, unless the draft names its files."""
        return SOLUTION

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        isolation = work.meter.kit.isolation
        files = {name: code.encode() for name, code in named_files(draft.text).items()}
        if any(
            files.setdefault(artifact.name, artifact.content) != artifact.content
            for artifact in draft.artifacts
        ):
            return Verdict("reject", "The draft gives two different contents for one file.")
        if not files or ("```" in draft.text and main_code(draft.text)):
            files.setdefault(self.main_file, main_code(draft.text).encode())
        for name in files:
            if name.partition("/")[0] in self.given:
                return Verdict("reject", f"The draft may not replace {name}, which is given.")
            if any(other.startswith(f"{name}/") for other in files):
                return Verdict("reject", f"The draft has both a file and a folder named {name}.")
        return replace(await self.execute(files, draft, isolation), sandbox=isolation)

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        raise NotImplementedError
