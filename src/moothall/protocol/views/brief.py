"""A brief and its lease: a piece of work, as the hub hands it to an agent."""

from operator import not_
from typing import Literal

from pydantic import Field

from moothall.protocol.log.facts import Given
from moothall.protocol.strings import Identifier, Schema
from moothall.protocol.team.flow import Requirements
from moothall.protocol.team.policy import RoomPolicy
from moothall.protocol.values import JsonObject, Value
from moothall.protocol.work.board import Poll, TaskRecord
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Allowance, Call
from moothall.protocol.work.terms import Terms
from moothall.protocol.work.tool_uses import Use
from moothall.protocol.work.workspace import Snapshot


class Lease(Value):
    """The right to complete one piece of work. A later lease, with a higher fence, ends it."""

    room: Identifier
    work: int
    fence: int

    def __hash__(self) -> int:
        return hash((self.room, self.work, self.fence))

    def __eq__(self, other: object) -> bool:
        """Leases are dictionary keys on every turn, and pydantic's own comparison is slow."""
        return type(other) is Lease and self.__dict__ == other.__dict__


class Rejection(Value):
    """An earlier draft, and why the gate rejected it."""

    draft: int
    content: Completion
    feedback: str


class QuestionReply(Value):
    """The reply to a question, under the key that the question was asked with."""

    key: str
    reply: str
    once: bool = Field(False, exclude_if=not_)
    """It permits one action."""


class Colleague(Value):
    """Another member, or a step, as a speaker sees it."""

    handle: str
    """The member's handle, or a step's name where only that tells it from another."""
    name: str
    description: str


class TurnOptions(Value):
    """What a speaker can choose from on its turn."""

    members: tuple[Colleague, ...]
    """All members who speak and take tasks, including this one."""
    listeners: tuple[Colleague, ...]
    """Who may be given the floor. The first gets it by default."""
    declined: tuple[str, ...]
    """Who turned an invitation down."""
    checks: tuple[str, ...]
    """Those of the answer's checks that can be attached to a task."""
    task_checks: tuple[str, ...]
    """Further checks that can be attached to a task."""
    announces: bool
    """Every task goes to whoever bids for it."""
    delivers: bool
    """A conclusion here is the answer, and not the way on to another step."""
    has_result: bool
    """There is an earlier result for an empty conclusion to put forward."""


class Author(Value):
    """Who wrote a draft, for its validator."""

    handle: str
    instruction: str
    """How it was told to answer: by the asker, by its step and by any guidance."""
    models: tuple[str, ...]
    output: Schema | None = None
    """The JSON Schema that its data had to fit."""


class Brief(Value):
    """All that a member needs to do a piece of work, apart from the room's history."""

    member: str
    agent: str | None
    """The registered agent that this work is for. If absent, it is for the room's asker."""
    part: str | None
    """Which member of that agent, if the room runs the agent's own team."""
    source: Identifier = Field("", exclude_if=not_)
    """With `part`: the version of the team that the room runs under."""
    model: Identifier = Field("", exclude_if=not_)
    """With `part`: the model to use in place of the team's own, out of those that you offer."""
    description: str
    askers: tuple[str, ...]
    """Whom the work is for: the askers of any rooms above, and then this room's."""
    kind: Literal["task", "turn"]
    task: str
    """The task that this work belongs to. Empty for the goal itself."""
    begun_in: Identifier = Field("", exclude_if=not_)
    """In a branch: the earlier room in which this same work was begun, if it was."""
    goal: str
    instruction: str
    prompt: Completion
    metadata: JsonObject = {}
    inputs: tuple[Given, ...]
    workspace: Snapshot | None = None
    """The files that the room works on. A draft is then the artifact `changes.patch`."""
    moves: tuple[str, ...]
    """The types of move that the rules will accept."""
    output: JsonObject | None = None
    """The JSON Schema that the completion's data should follow."""
    requires: Requirements = Requirements()
    runs_code: bool = False
    """A check may run the draft's code. It rejects blocks that are neither run nor marked so."""
    floor: TurnOptions | None = None
    """On a turn: what the speaker can choose from."""
    poll: Poll | None = None
    board: tuple[TaskRecord, ...] = ()
    """On a turn: the open tasks and the latest others. For a task: its predecessors, and itself."""
    draft: Completion | None = None
    """For a validator: the draft that answers `prompt`. The completion's data is the verdict."""
    author: Author | None = None
    """For a validator: who wrote the draft, and under which instruction."""
    terms: Terms | None = None
    """For a validator that takes terms: the check to run."""
    rejections: tuple[Rejection, ...] = ()
    """Why the gate turned down this member's earlier drafts for the same prompt."""
    error: str
    """Why the last try at this same work failed."""
    news: str
    """What led to this work: a task that failed, who joined, why it is time to conclude."""
    replies: tuple[QuestionReply, ...]
    """The replies to questions that this work, or an earlier attempt at its task, has asked."""
    calls: tuple[Call, ...]
    """Model calls that earlier holders of this work recorded."""
    uses: tuple[Use, ...]
    """Tool calls that earlier holders of this work recorded."""
    allowance: Allowance
    seconds_left: float | None = None
    """How long the room may still run."""
    permits: RoomPolicy = RoomPolicy()
    """The models and tools that the hub's policy allows."""
