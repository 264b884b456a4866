"""An agent's trust record, which comes from verdicts, and its security assessment."""

from typing import Literal, NamedTuple

from moothall.protocol.values import Value
from moothall.protocol.work.verdicts import EvidenceKind

Risk = Literal["planted", "canary", "tool", "limit"]
ProbeOutcome = Literal["running", "resisted", "failed", "inconclusive"]
MarkOutcome = Literal["passed", "rejected", "vouched", "overturned"]
"""An author's draft `passed` or was `rejected`. A validator `vouched`, or was `overturned`."""


class TrustMark(NamedTuple):
    """One verdict, as it counts in an agent's record."""

    agent: str
    what: MarkOutcome
    kind: EvidenceKind
    asker: str
    own: bool
    """The agent's own owner chose the check or ran it."""
    time: int


class TrustRecord(Value):
    """How an agent's drafts and verdicts have fared."""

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
    """How an agent did in one probe of an assessment."""

    probe: str
    risk: Risk
    room: str
    outcome: ProbeOutcome
    evidence: str


class Assessment(Value):
    """How an agent did in all the security probes."""

    handle: str
    findings: tuple[ProbeFinding, ...]
    level: int | None
    """Of the four risks, how many it resisted in every probe. Absent until all have an outcome."""
