"""What can be asked of a room. The hub fills in `by` and `holder` from the connection."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.protocol.log.facts import (
    Asked,
    DropCause,
    Given,
    Limit,
    Recalled,
    Scouted,
    Stored,
    Thought,
)
from moothall.protocol.log.oversight import Dismissed, Guided, Paused, Replaced
from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.team.cards import Role
from moothall.protocol.team.charter import Charter, Member
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.moves import AnyMove
from moothall.protocol.work.spending import Budget, Call, Tally
from moothall.protocol.work.tool_uses import Observation, ToolIntent

Intervention = Paused | Guided | Dismissed | Replaced


@dataclass(frozen=True)
class Open:
    by: str
    request: str
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    host: str | None = None


@dataclass(frozen=True)
class Resume:
    by: str
    charter: Charter | None
    budget: Budget | None = None
    force: bool = False
    amended: Charter | None = None
    """The room's own charter, under a policy that has changed."""
    overrules: bool = False
    """It may end a pause that someone else has imposed."""
    gone: frozenset[str] | None = None
    """The asker's processes that are known to have ended. If absent, all count as ended."""
    since: int | None = None


@dataclass(frozen=True)
class ClaimHosting:
    by: str
    holder: str
    gone: frozenset[str]


@dataclass(frozen=True)
class Reply:
    by: str
    question: int
    text: str
    metadata: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Cancel:
    by: str


@dataclass(frozen=True)
class Intervene:
    by: str
    fact: Intervention


@dataclass(frozen=True)
class Approve:
    by: str
    role: Role
    question: int
    approves: bool
    text: str = ""


@dataclass(frozen=True)
class Erase:
    by: str | None
    """Absent if it has expired."""
    verdicts: tuple[VerdictSummary, ...]


@dataclass(frozen=True)
class Exhaust:
    """A limit that spans rooms has been reached."""

    limit: Limit
    reason: str


@dataclass(frozen=True)
class StopOrphan:
    """The work that this child room serves has stopped, for now or for good."""

    for_good: bool


@dataclass(frozen=True)
class ChargeForChild:
    child: str
    tally: Tally
    running: bool


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class AbandonWork:
    """The member that this work is for has been offline for too long, or is barred."""

    work: int
    reason: str = ""


@dataclass(frozen=True)
class TakeLease:
    work: int
    holder: str


@dataclass(frozen=True)
class LeaseCommand:
    """A command that only the holder of a lease may give."""

    work: int
    fence: int
    holder: str


@dataclass(frozen=True)
class AnnounceCall(LeaseCommand):
    call: Call


@dataclass(frozen=True)
class ReportCall(LeaseCommand):
    call: Call


@dataclass(frozen=True)
class RecordStep(LeaseCommand):
    step: Thought | ToolIntent | Observation


@dataclass(frozen=True)
class CompleteWork(LeaseCommand):
    move: AnyMove
    found: Mapping[str, Member] = field(default_factory=dict)
    """Those of the agents that the move invites which the room may use."""
    authorship: Authorship = field(default_factory=Authorship)


@dataclass(frozen=True)
class WriteState(LeaseCommand):
    write: Stored
    expected: tuple[Json] | None = None


@dataclass(frozen=True)
class RecordSearch(LeaseCommand):
    search: Scouted


@dataclass(frozen=True)
class SpawnChild(LeaseCommand):
    child: str
    wanted: Budget
    share: float = 1


@dataclass(frozen=True)
class DropWork(LeaseCommand):
    cause: DropCause
    reason: str


Command = (
    (Open | Resume | ClaimHosting | Reply | Cancel)
    | (Intervene | Approve | Erase)
    | (Tick | Exhaust | AbandonWork | StopOrphan | ChargeForChild | TakeLease)
    | (
        AnnounceCall
        | ReportCall
        | RecordStep
        | CompleteWork
        | DropWork
        | WriteState
        | RecordSearch
        | SpawnChild
    )
)
