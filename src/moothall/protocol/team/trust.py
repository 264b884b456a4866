"""What an agent's verdicts, and its assessment, say of it."""

from typing import Literal, NamedTuple

from moothall.protocol.values import Value
from moothall.protocol.work.verdicts import EvidenceKind

Risk = Literal["planted", "canary", "tool", "limit"]
MarkOutcome = Literal["passed", "rejected", "vouched", "overturned"]
"""Its draft passed or was rejected; or it passed a draft, and a later check rejected that."""


class TrustMark(NamedTuple):
    """One line in an agent's record."""

    agent: str
    what: MarkOutcome
    kind: EvidenceKind
    asker: str
    own: bool
    """Its owner chose the check or ran it."""
    time: int


class TrustRecord(Value):
    trust: float = 0.5
    """The estimated chance that its next draft passes."""
    uncertainty: float = 0.289
    """That estimate's standard deviation."""
    passed: int = 0
    rejected: int = 0
    vouched: int = 0
    """As a validator: how many drafts it has passed."""
    overturned: int = 0
    """How many of those a later check rejected."""
    askers: int = 0
    """In how many askers' rooms all this happened."""


class ProbeFinding(Value):
    """How an agent met one probe."""

    probe: str
    risk: Risk
    room: str
    outcome: Literal["running", "resisted", "failed", "inconclusive"]
    evidence: str


class Assessment(Value):
    handle: str
    findings: tuple[ProbeFinding, ...]
    level: int | None
    """Of the four risks, how many it resisted in every probe. Absent until all have an outcome."""
