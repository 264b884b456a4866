"""The hub's signed statement of which checks an answer passed, and who ran them.

It proves who vouched for what. It does not prove that the answer is true.

The signature covers every field of these models and of `Artifact`, so a new one needs a new format.
It must also be left out while it has its default, or an older receipt would gain it on being read.
"""

from operator import not_
from typing import Final, Literal

from pydantic import Field

from moothall.protocol.log.signing import Signer
from moothall.protocol.strings import Identifier
from moothall.protocol.values import Digest, Value
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.verdicts import EvidenceKind, Independence, Outcome

RECEIPT_FORMAT: Final = "moothall-receipt/2"


class VerdictSummary(Value):
    """A verdict without its words, which may belong to a hidden check."""

    check: Identifier
    """The asker's name for it."""
    stock: Identifier | None
    """Which stock check it really was, if the validator ran one on the asker's terms."""
    outcome: Outcome
    validator: Identifier
    owner: Identifier
    model: Identifier | None
    """Several owners, as of an approval, or several models are parted by commas."""
    kind: EvidenceKind
    independence: Independence
    sandbox: Identifier | None
    same_model: bool = Field(False, exclude_if=not_)
    """The verdict came from the model that wrote the draft."""
    unseen: tuple[str, ...] = Field((), exclude_if=not_)
    """What the check did not read or run."""


class UnsignedReceipt(Value):
    format: Literal["moothall-receipt/1", "moothall-receipt/2"] = RECEIPT_FORMAT
    room: Identifier
    head: Digest
    """The hash of the event that passed the answer, and through it of the whole log before."""
    time: int
    goal: Digest
    """SHA-256 of the goal's text."""
    answer: Digest
    """SHA-256 of the answer's text."""
    data: Digest | None
    """SHA-256 of the answer's data, as canonical JSON."""
    artifacts: tuple[Artifact, ...]
    author: Identifier
    verdicts: tuple[VerdictSummary, ...]
    unseen: tuple[str, ...] = Field((), exclude_if=not_)
    """What the room's authors were given and did not see."""

    @property
    def all_unseen(self) -> list[str]:
        """What its authors and its checks did not see, each after the name of who did not."""
        by_checks = (f"{each.check}: {note}" for each in self.verdicts for note in each.unseen)
        return [*self.unseen, *by_checks]

    def sign(self, signer: Signer) -> "Receipt":
        return Receipt.model_validate(signer.sign(self.model_dump(mode="json")))


class Receipt(UnsignedReceipt):
    key: Identifier
    signature: Identifier
