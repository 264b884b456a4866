"""The facts that record oversight. Each event's actor is the person or regulator who acted.

Those up to `Expunged` are stored in a room's log, and the rest in the hub's own.
"""

from moothall.protocol.log.facts import Ending, Fact
from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.strings import Identifier
from moothall.protocol.team.charter import Member
from moothall.protocol.team.policy import AlertResponse, Policy
from moothall.protocol.team.trust import Assessment
from moothall.protocol.work.spending import Tally
from moothall.protocol.work.verdicts import EvidenceKind


class Paused(Fact):
    """The room was paused. All its work stops until it is resumed."""

    reason: str = ""
    everything: bool = False
    """The whole hub was stopped."""


class Guided(Fact):
    """Guidance was given. It is added to the instruction of all later work."""

    text: str
    to: Identifier | None = None
    """The member that it is for. If absent, it is for every author."""


class Dismissed(Fact):
    """A member was removed from the room."""

    member: Identifier


class Replaced(Fact):
    """Another agent took a member's place, under the same handle."""

    member: Identifier
    successor: Member
    evidence_kind: EvidenceKind
    """What the successor's verdicts rest on."""


class Ruled(Fact):
    """One person said yes or no to a question that needs approval."""

    work: int
    question: int
    approves: bool
    text: str = ""


class Erased(Fact):
    """The room was erased. Every earlier body and file is gone, and this is all that remains."""

    status: Ending
    team: Identifier
    asker: Identifier
    opened: int
    verdicts: tuple[VerdictSummary, ...]
    tally: Tally
    children: tuple[Identifier, ...]


class Expunged(Fact):
    """The words of these erased rooms were taken out of this log's earlier events."""

    rooms: tuple[Identifier, ...]


class Enacted(Fact):
    """The hub's policy was replaced with this one."""

    policy: Policy


class Quarantined(Fact):
    """An agent was quarantined, or released. In quarantine it gets no work and is not found."""

    handle: str
    owner: str
    reason: str = ""
    lifted: bool = False


class Stopped(Fact):
    """The hub was stopped, or the stop was lifted. A stop pauses every room and opens none."""

    reason: str = ""
    lifted: bool = False


class Alerted(Fact):
    """A regulator's rule raised an alert about a room."""

    room: str
    seq: int
    """The event that tripped the rule."""
    rule: str
    text: str
    member: str | None
    agent: str | None
    response: AlertResponse
    """What the policy does about it."""


class Assessed(Fact):
    """An agent's security assessment has finished."""

    assessment: Assessment
    card: str
    """The digest of the card that was assessed."""
