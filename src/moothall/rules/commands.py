"""The commands that `rules/decide.py` takes: everything that can be asked of a room.

The hub makes these from requests. It fills in `by` and `holder` from the connection, so the rules
can trust them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from moothall.protocol.log.events import Event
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
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.moves import AnyMove
from moothall.protocol.work.spending import Budget, Call, Tally
from moothall.protocol.work.tool_uses import Observation, ToolIntent
from moothall.protocol.work.workspace import Snapshot

Intervention = Paused | Guided | Dismissed | Replaced


@dataclass(frozen=True)
class Open:
    """Open a room."""

    by: str
    request: str
    """The digest of the request, which tells a repeat of it from another one."""
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    host: str | None = None
    workspace: Snapshot | None = None
    project: str | None = None


@dataclass(frozen=True)
class Branch:
    """Open a room that goes on from another's first events."""

    by: str
    request: str
    events: Sequence[Event]
    model: str = ""


@dataclass(frozen=True)
class Upload:
    """Record a part of the room's snapshot."""

    by: str
    part: Artifact


@dataclass(frozen=True)
class Resume:
    """Set a stopped room running again, or change a running room's budget."""

    by: str
    charter: Charter | None
    """The team as the asker has it today. It must be unchanged, unless `force` is set."""
    budget: Budget | None = None
    force: bool = False
    amended: Charter | None = None
    """The room's own charter, under a policy that has changed."""
    overrules: bool = False
    """The sender may end a pause that someone else has imposed."""
    gone: frozenset[str] | None = None
    """The asker's processes that are known to have ended. If absent, all count as ended."""
    since: int | None = None
    """If given, resume only the stop that began at this time."""
    version: str = ""
    """That of the asker's own team, as the sender runs it."""


@dataclass(frozen=True)
class ClaimHosting:
    """Take over the work of the asker's own members, if no other live process has it."""

    by: str
    holder: str
    gone: frozenset[str]
    """The asker's processes that are known to have ended."""


@dataclass(frozen=True)
class Reply:
    """Answer a question."""

    by: str
    question: int
    text: str
    metadata: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Cancel:
    """End the room for good."""

    by: str


@dataclass(frozen=True)
class Intervene:
    """Pause the room, guide it, or remove or replace a member."""

    by: str
    fact: Intervention


@dataclass(frozen=True)
class Approve:
    """Say yes or no to a question that needs approval."""

    by: str
    role: Role
    question: int
    approves: bool
    text: str = ""


@dataclass(frozen=True)
class Erase:
    """Erase an ended room's content."""

    by: str | None
    """Absent if the policy's retention period has run out."""
    verdicts: tuple[VerdictSummary, ...]


@dataclass(frozen=True)
class Exhaust:
    """End the room, because a limit that spans rooms has been reached."""

    limit: Limit
    reason: str


@dataclass(frozen=True)
class StopOrphan:
    """End a child room, because the work that it serves has stopped."""

    for_good: bool
    """That work cannot be resumed."""


@dataclass(frozen=True)
class ChargeForChild:
    """Charge the room for all that one of its child rooms has spent so far."""

    child: str
    tally: Tally
    running: bool


@dataclass(frozen=True)
class Tick:
    """Look at the room's deadlines, because time has passed."""


@dataclass(frozen=True)
class AwaitHost:
    """Pause a room whose asker's own members have work, and no process to do it."""


@dataclass(frozen=True)
class AbandonWork:
    """Give up on work whose member has been offline for too long, or is barred."""

    work: int
    reason: str = ""
    """Why the member is barred. Empty if it is offline."""


@dataclass(frozen=True)
class TakeLease:
    """Lease offered work to a connection."""

    work: int
    holder: str


@dataclass(frozen=True)
class LeaseCommand:
    """The base of the commands that only the holder of a lease may give."""

    work: int
    fence: int
    holder: str


@dataclass(frozen=True)
class AnnounceCall(LeaseCommand):
    """Record the estimate for a model call that is being sent."""

    call: Call


@dataclass(frozen=True)
class ReportCall(LeaseCommand):
    """Record a model call that has ended."""

    call: Call


@dataclass(frozen=True)
class RecordStep(LeaseCommand):
    """Record a thought, the intent to use a tool, or a tool's outcome."""

    step: Thought | ToolIntent | Observation


@dataclass(frozen=True)
class CompleteWork(LeaseCommand):
    """Finish the work with a move."""

    move: AnyMove
    found: Mapping[str, Member] = field(default_factory=dict)
    """For an `Invite`: those of the invited agents that the room may use."""
    authorship: Authorship = field(default_factory=Authorship)


@dataclass(frozen=True)
class WriteState(LeaseCommand):
    """Write a key of the room's shared state."""

    write: Stored
    expected: tuple[Json] | None = None
    """If given, write only while the key holds this one value."""


@dataclass(frozen=True)
class RecordSearch(LeaseCommand):
    """Record a search for agents to invite."""

    search: Scouted


@dataclass(frozen=True)
class SpawnChild(LeaseCommand):
    """Open or resume a child room, with a share of the work's allowance."""

    child: str
    wanted: Budget
    share: float = 1


@dataclass(frozen=True)
class DropWork(LeaseCommand):
    """Hand the work back undone."""

    cause: DropCause
    reason: str


Command = (
    (Open | Branch | Upload | Resume | ClaimHosting | Reply | Cancel)
    | (Intervene | Approve | Erase)
    | (Tick | Exhaust | AwaitHost | AbandonWork | StopOrphan | ChargeForChild | TakeLease)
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
