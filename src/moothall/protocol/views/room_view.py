"""How a room stands at one event, for a display such as the console.

A view holds identifiers, statuses and numbers, and nobody's words. So it needs no withholding and
no redaction. A display looks the words up in the events that its reader may see.
"""

from moothall.protocol.log.facts import Duty, Status
from moothall.protocol.strings import Identifier
from moothall.protocol.values import JsonObject, Value
from moothall.protocol.work.board import TaskStatus
from moothall.protocol.work.spending import Budget, Purpose, Usage


class MemberView(Value):
    """A member of the room."""

    name: Identifier
    agent: Identifier | None
    """The registered agent that does its work. If absent, the room's asker does."""
    person: bool
    speaks: bool
    """False for a validator."""
    seated: bool
    """False until it accepts an invitation."""
    dismissed: bool


class TaskView(Value):
    """A task on the room's board."""

    to: Identifier | None
    """Its member. Absent while it is open to bids."""
    status: TaskStatus


class JobView(Value):
    """A piece of work that a member holds the lease on."""

    work: int
    member: Identifier
    duty: Duty
    check: Identifier | None
    """The name of the check, if the work is one."""


class Span(Value):
    """The time for which a member held one lease, in milliseconds since 1970, UTC."""

    member: Identifier
    duty: Duty
    start: int
    end: int | None
    """Absent while the member still holds the lease."""


class RoomView(Value):
    """A room's state after one event. The owner of some members is shown only those members."""

    seq: int
    """The number of that event."""
    status: Status
    paused: bool
    paused_by: Identifier | None
    """Only they, or an admin, can lift the pause."""
    asker: Identifier
    team_owner: Identifier | None
    """For a team on the hub: who, besides an admin, can raise the budget."""
    budget: Budget | None
    """Absent if the room is erased, or the reader sees no charter and does not own the team."""
    elapsed: int
    """Milliseconds spent running."""
    turns: int
    """Turns used, including those of child rooms."""
    members: dict[Identifier, MemberView]
    steps: list[Identifier]
    """The steps of the flow at which the goal and the open tasks stand."""
    tasks: dict[Identifier, TaskView]
    """The open tasks and the latest to end, by name."""
    working: list[JobView]
    questions: list[int]
    """The numbers of the questions that wait for a reply or an approval."""
    usage_by: dict[Purpose, Usage]
    usage_by_member: dict[Identifier, Usage]
    """Each member's finished model calls, and all that its child rooms have spent."""


class RoomOverview(Value):
    """A room's current view, with who worked when."""

    view: RoomView
    spans: list[Span]
    history: list[JsonObject] = []
    """If asked for: for each event, `seq` and the other fields of the view that the event changed.
    The first is a whole view. Merge them in order up to an event to get the view at that event."""
