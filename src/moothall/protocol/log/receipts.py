"""A receipt: the hub's signed statement of which checks an answer passed, and who ran them.

It proves who vouched for what. It does not prove that the answer is true.

The signature covers every field of these models and of `Artifact`, so a new field needs a new
format. It must also be left out while it has its default, or an older receipt would gain it on
being read.
"""

from operator import not_
from typing import Final, Literal

from pydantic import Field

from moothall.protocol.log.signing import Signer
from moothall.protocol.strings import Identifier
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.values import Digest, Share, Value
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.verdicts import CommandRun, EvidenceKind, Independence, Outcome
from moothall.protocol.work.workspace import StartingTree

RECEIPT_FORMAT: Final = "moothall-receipt/2"


class VerdictSummary(Value):
    """A verdict without its reason and evidence, which may belong to a hidden check."""

    check: Identifier
    """The check's name in the team."""
    stock: Identifier | None
    """Which stock check it was, if the validator ran one from its terms."""
    outcome: Outcome
    validator: Identifier
    owner: Identifier
    """The validator's owner. For an approval, the people who gave it, separated by commas."""
    model: Identifier | None
    """The models that the check used, separated by commas."""
    kind: EvidenceKind
    independence: Independence
    """How the validator's owner relates to the author's."""
    sandbox: Identifier | None
    """The isolation that the draft ran under, if it ran."""
    same_model: bool = Field(False, exclude_if=not_)
    """The verdict came from the model that wrote the draft."""
    unseen: tuple[str, ...] = Field((), exclude_if=not_)
    """What the check did not read or run."""
    ran: CommandRun | None = Field(None, exclude_if=not_)
    """The command that it ran on a change. Where that is a secret, only its digest."""
    score: Share | None = Field(None, exclude_if=lambda score: score is None)
    """How sure the check was, from 0 to 1."""
    abstained: bool = Field(False, exclude_if=not_)
    """It was inconclusive, and left the draft to the checks that had passed it."""


class UnsignedReceipt(Value):
    """What a receipt states, before the hub has signed it."""

    format: Literal["moothall-receipt/1", "moothall-receipt/2"] = RECEIPT_FORMAT
    room: Identifier
    head: Digest
    """The hash of the event that passed the answer, which covers the whole log before it."""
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
    workspace: StartingTree | None = Field(None, exclude_if=not_)
    """What the artifact `changes.patch` is a change to."""
    certificate: Certificate | None = Field(None, exclude_if=not_)
    """How seldom this team's answers were shown to be wrong."""

    @property
    def passes(self) -> list[VerdictSummary]:
        """The verdicts of the checks that did not abstain."""
        return [verdict for verdict in self.verdicts if verdict.outcome == "pass"]

    @property
    def all_unseen(self) -> list[str]:
        """What the authors and the checks did not see, each note after the name of who did not."""
        by_checks = (f"{each.check}: {note}" for each in self.verdicts for note in each.unseen)
        return [*self.unseen, *by_checks]

    def sign(self, signer: Signer) -> "Receipt":
        return Receipt.model_validate(signer.sign(self.model_dump(mode="json")))


class Receipt(UnsignedReceipt):
    """The hub's signed statement of which checks an answer passed, and who ran them."""

    key: Identifier
    """The hub's Ed25519 public key, in hex."""
    signature: Identifier
    """Over the canonical JSON of all the other fields, in hex."""
