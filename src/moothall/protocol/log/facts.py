"""The bodies of events. An event's kind is the name of its fact, in lower case."""

from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from moothall.protocol.log.receipts import Receipt, VerdictSummary
from moothall.protocol.strings import Identifier, Reference
from moothall.protocol.team.charter import Charter, GateCheck, Member, Origin
from moothall.protocol.team.flow import Signal
from moothall.protocol.team.policy import Approvers
from moothall.protocol.values import Json, JsonObject, Value
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.board import GOAL, Candidate, Poll
from moothall.protocol.work.content import Artifact, Completion, Message
from moothall.protocol.work.moves import MessageMove
from moothall.protocol.work.spending import Budget, Call, Purpose, Tally
from moothall.protocol.work.tool_uses import Observation, ToolIntent

Ending = Literal["delivered", "rejected", "inconclusive", "exhausted", "cancelled", "failed"]
Status = Literal["running", "waiting", Ending]

FINAL_ENDINGS = ("delivered", "rejected", "cancelled")
"""The endings that cannot be resumed."""

Limit = Literal[
    "turns", "tokens", "usd", "seconds", "max_visits", "reply_seconds", "daily", "storage"
]

Duty = Literal["turn", "task", "check", "poll"]

DropCause = Literal[
    "error", "setup", "tokens", "usd", "stopped", "declined", "lost", "absent", "refused"
]
"""Why work came back undone. The agent met an `error`, needs a person to mend its `setup`, or
lacked `tokens` or `usd`; it `stopped` in good order, which is no failure; it `declined`; its lease
was `lost`; it stayed `absent`; or the rules `refused` its move."""


class Fact(Value):
    """Something that happened."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        FACTS[cls.__name__.lower()] = cls


FACTS: dict[str, type[Fact]] = {}


class Opened(Fact):
    charter: Charter
    request: Identifier
    """The digest of the request, which tells a repeat of it from another one."""
    host: Identifier | None = None
    """The process that is to do the work of the asker's own members."""


class Recalled(Fact):
    """This room follows up on an earlier one, or on a conversation that was held elsewhere."""

    room: Identifier | None
    messages: tuple[Message, ...]


class Given(Fact):
    """One of the asker's inputs: a text or a file. Only hidden checks see a hidden one."""

    name: Reference
    text: str | None = None
    artifact: Artifact | None = None
    hidden: bool = False
    as_text: bool = False
    """The team takes it as text, so a PDF or Word file stands for the text in it."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (self.artifact is None):
            raise ValueError("an input is either a text or an artifact")
        return self


class Asked(Fact):
    goal: str
    instruction: str = ""
    data: Json = None
    metadata: JsonObject = {}
    """For agents' code. No model is shown it."""
    thread: Annotated[Identifier, Field(max_length=255)] = ""
    """A label by which its asker can find the room again."""


class Offered(Fact):
    """Work waits for a member."""

    work: int
    to: Identifier
    duty: Duty
    task: Identifier = GOAL
    check: Identifier | None = None


class Leased(Fact):
    work: int
    fence: int
    holder: Identifier
    files: tuple[Artifact, ...] = ()
    """Those of the prompt that no other event shows to this member."""


class Calling(Fact):
    """A model call is being sent, and counts by this estimate until it is `called`.

    A later estimate for the same call replaces it. One of no calls says that it was refused.
    """

    work: int
    call: Call
    spent_on: Purpose


class Called(Fact):
    work: int
    call: Call
    spent_on: Purpose


class Thought(Fact):
    """A step of a member's own reasoning."""

    work: int
    key: Identifier
    text: str
    recalls: tuple[Identifier, ...] = Field((), exclude_if=not_)
    """The rooms whose memories it holds."""


class Acted(Fact):
    """A member is about to use a tool."""

    work: int
    intent: ToolIntent


class Observed(Fact):
    work: int
    observation: Observation


class Disclosed(Fact):
    """What a member says of its work that its model calls do not show."""

    work: int
    authorship: Authorship


class Dropped(Fact):
    work: int
    cause: DropCause
    reason: str


class Said(Fact):
    work: int
    text: str
    instruction: str = ""
    step: Identifier
    to: Identifier | None
    """Who has the floor now."""
    instead_of: Reference | None = None
    """Whom the speaker kept naming, though the flow did not allow it."""


class Moved(Fact):
    """A task goes on to a step, or begins to wait, with nothing said or checked."""

    task: Identifier
    signal: Signal | Literal["wait"]
    step: Identifier
    to: Identifier | None = None
    awaiting: tuple[Identifier, ...] = ()
    reason: str = ""


class Assigned(Fact):
    """A task is on the board: from a member, or from the hub as a branch of a split."""

    task: Identifier
    parent: Identifier
    step: Identifier
    text: str
    to: Identifier | None = None
    bidders: tuple[Identifier, ...] = ()
    after: tuple[Identifier, ...] = ()
    checks: tuple[GateCheck, ...] = ()
    private: bool = False
    """Its result is for its author alone, unless it is picked."""


class Closed(Fact):
    task: Identifier
    status: Literal["done", "failed", "cancelled"]
    reason: str = ""


class Polled(Fact):
    task: Identifier
    poll: Poll
    voters: tuple[Identifier, ...]
    newcomers: dict[Identifier, Member] = {}
    """The hub's agents among those who are invited."""


class Voted(Fact):
    work: int
    weight: float
    """The bid; 1 for a vote; 0 for a no."""
    option: int | None = None
    reason: str = ""
    missing: bool = False
    """The voter failed or stayed away."""


class Decided(Fact):
    """The end of a poll."""

    task: Identifier
    chosen: tuple[Identifier, ...]
    """Who joins, gets the task, or has its draft go on."""
    summary: str


class Questioned(Fact):
    """Work rests until the asker replies, or until people have signed."""

    work: int
    question: int
    text: str
    key: Reference
    approvers: Approvers | None = None


class Replied(Fact):
    work: int
    question: int
    text: str
    metadata: JsonObject = {}
    """It is laid over the goal's."""


class Waiting(Fact):
    """Nothing can go on without a reply."""

    until: int


class Scouted(Fact):
    """A member has searched for agents to invite."""

    work: int
    query: str
    found: tuple[Candidate, ...]


class Stored(Fact):
    """A key of shared state has a new value. Null removes it."""

    room: Identifier
    work: int
    nonce: Identifier
    key: str
    value: Json
    askers: tuple[Identifier, ...] | None = Field(None, exclude_if=lambda askers: askers is None)
    """In a team's state: only rooms with these askers see it. If it is empty, all rooms do."""
    erased_key: Identifier = Field("", exclude_if=not_)
    """In the outline of an erased write: the digest of its key."""


class Spawned(Fact):
    """The member opens a child room for its work, or takes it up again."""

    work: int
    room: Identifier
    budget: Budget
    """The child's. What it has not spent of this is reserved for as long as it runs."""


class Charged(Fact):
    """What a child room has spent so far, in all."""

    room: Identifier
    tally: Tally
    running: bool


class Drafted(Fact):
    work: int | None
    """Absent if the hub picked it from among rivals."""
    task: Identifier = GOAL
    draft: int
    author: Identifier
    content: Completion
    adopts: Identifier | None = None
    """The task whose result this is."""
    message: MessageMove | None = None
    """If this is no answer: the move that is held back until its text has passed."""


class Judged(Fact, VerdictSummary):
    """A verdict, with who gave it and on what."""

    work: int
    draft: int
    reason: str
    evidence: str
    suggestion: str

    @property
    def summary(self) -> VerdictSummary:
        return VerdictSummary(**self.model_dump(include=set(VerdictSummary.model_fields)))


class Passed(Fact):
    """Only now does a draft reach members other than its author and its validators."""

    task: Identifier = GOAL
    draft: int
    author: Identifier
    content: Completion
    is_message: bool = False


class Rejected(Fact):
    task: Identifier = GOAL
    draft: int
    feedback: str
    repeats: int | None = None
    """The earlier draft that this one repeats. No check ran on it."""
    unmet: bool = False
    """It lacks something that its step requires. No check ran on it."""


class Ended(Fact):
    status: Ending
    reason: str = ""
    limit: Limit | None = None
    """Which one was reached, if the room is exhausted."""
    receipt: Receipt | None = None


class Resumed(Fact):
    budget: Budget
    charter: Charter | None = None
    """The changed team, if the asker forced one."""
    origin: Origin | None = None
    kept: tuple[Identifier, ...] = ()
    """The asker's processes that are still alive, and keep their work in hand."""


class Hosted(Fact):
    """A process takes over the asker's own members, since no other that is alive has them."""

    host: Identifier


def artifacts_in(fact: Fact | None) -> tuple[Artifact, ...]:
    match fact:
        case Given(artifact=Artifact() as artifact):
            return (artifact,)
        case Drafted() | Passed():
            return fact.content.artifacts
        case Observed():
            return fact.observation.artifacts
        case Leased():
            return fact.files
        case Polled():
            return tuple(artifact for draft in fact.poll.options for artifact in draft.artifacts)
    return ()
