"""The facts of oversight: in a room's log, and then in the hub's. The actor is their author."""

from moothall.protocol.log.facts import Ending, Fact
from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.strings import Identifier
from moothall.protocol.team.charter import Member
from moothall.protocol.team.policy import AlertResponse, Policy
from moothall.protocol.team.trust import Assessment
from moothall.protocol.work.spending import Tally
from moothall.protocol.work.verdicts import EvidenceKind


class Paused(Fact):
    """The work in hand is stopped, and nothing goes on until the room is resumed."""

    reason: str = ""
    everything: bool = False
    """The whole hub was stopped."""


class Guided(Fact):
    """This joins the instruction of all later work: one member's, or every author's."""

    text: str
    to: Identifier | None = None


class Dismissed(Fact):
    member: Identifier


class Replaced(Fact):
    """Another agent takes this member's place, under the same handle."""

    member: Identifier
    successor: Member
    evidence_kind: EvidenceKind
    """What its verdicts rest on."""


class Ruled(Fact):
    """One person's yes or no to a question that needs approval."""

    work: int
    question: int
    approves: bool
    text: str = ""


class Erased(Fact):
    """Every earlier body and file of the room is gone. This is all that is kept."""

    status: Ending
    team: Identifier
    asker: Identifier
    opened: int
    verdicts: tuple[VerdictSummary, ...]
    tally: Tally
    children: tuple[Identifier, ...]


class Expunged(Fact):
    """The words of these erased rooms have been taken out of this log's earlier events."""

    rooms: tuple[Identifier, ...]


class Enacted(Fact):
    policy: Policy


class Quarantined(Fact):
    """The agent gets no work, and is not found."""

    handle: str
    owner: str
    reason: str = ""
    lifted: bool = False


class Stopped(Fact):
    """Every room is paused, and none can be opened."""

    reason: str = ""
    lifted: bool = False


class Alerted(Fact):
    room: str
    seq: int
    """The event that tripped the rule."""
    rule: str
    text: str
    member: str | None
    agent: str | None
    response: AlertResponse


class Assessed(Fact):
    assessment: Assessment
    card: str
    """The digest of the card that it holds for."""
