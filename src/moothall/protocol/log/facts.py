"""The facts that a room's log records. Each is the body of one kind of event.

An event's kind is its fact's class name in lower case, so these names and fields never change.
`work`, `draft` and `question` are numbers that count from 1 within a room. `rules/fold.py` says
what each fact does to a room's state.
"""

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
from moothall.protocol.work.workspace import Snapshot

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
"""Why work came back undone.

The agent met an `error`, needs a person to mend its `setup`, or lacked `tokens` or `usd`; it
`stopped` cleanly, which is no failure; it `declined`; its lease was `lost`; it stayed `absent`; or
the rules `refused` its move.
"""


class Fact(Value):
    """The body of an event. Defining a subclass registers it in `FACTS`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        FACTS[cls.__name__.lower()] = cls


FACTS: dict[str, type[Fact]] = {}


# Opening a room.


class Opened(Fact):
    """The room was opened. This is always its first event."""

    charter: Charter
    request: Identifier
    """The digest of the request, which tells a repeat of it from another one."""
    host: Identifier | None = None
    """The process that is to do the work of the asker's own members."""
    project: Identifier | None = Field(None, exclude_if=not_)
    """The folder on the asker's machine that the work is about. The hub never reads it."""
    copied: int = Field(0, exclude_if=not_)
    """In a branch: how many of its first events are copies from its original, this one included."""


class Branched(Fact):
    """The room is a branch, and the events before this one are copies. It waits to be resumed."""

    room: Identifier
    """Its original."""
    at: int
    """The number of the original's last event to be copied."""
    model: Identifier = Field("", exclude_if=not_)
    """For a team on the hub: the model that its authors are to use in place of their own."""


class Recalled(Fact):
    """The room follows up on an earlier room, or on a conversation that was held elsewhere."""

    room: Identifier | None
    messages: tuple[Message, ...]


class Given(Fact):
    """The asker gave an input: a text or a file."""

    name: Reference
    text: str | None = None
    artifact: Artifact | None = None
    hidden: bool = False
    """Only hidden checks see it."""
    as_text: bool = False
    """The team takes it as text, so a PDF or Word file stands for the text in it."""

    @model_validator(mode="after")
    def _require_text_or_artifact(self) -> Self:
        if (self.text is None) == (self.artifact is None):
            raise ValueError("an input is either a text or an artifact")
        return self


class Snapshotted(Fact):
    """The room has a workspace. No work begins until all of the snapshot's parts are uploaded."""

    snapshot: Snapshot


class Uploaded(Fact):
    """The asker sent a part of the snapshot."""

    part: Artifact | None
    """None once it has been erased with the room that it was inherited from."""


class Asked(Fact):
    """The asker set the room's goal."""

    goal: str
    instruction: str = ""
    """How the goal is to be answered."""
    data: Json = None
    metadata: JsonObject = {}
    """For agents' code. No model is shown it."""
    thread: Annotated[Identifier, Field(max_length=255)] = ""
    """A label by which its asker can find the room again."""


# A piece of work, from its offer until it is done or dropped.


class Offered(Fact):
    """Work was offered to a member."""

    work: int
    to: Identifier
    duty: Duty
    task: Identifier = GOAL
    """The task that the work is for. Empty for the goal."""
    check: Identifier | None = None
    """The name of the check to run, if the duty is `check`."""


class Leased(Fact):
    """A connection took the lease on a piece of work."""

    work: int
    fence: int
    """How often this work has been leased. Only the latest lease can complete it."""
    holder: Identifier
    files: tuple[Artifact, ...] = ()
    """The prompt's files, if no other event shows them to this member."""


class Calling(Fact):
    """A model call is being sent. It counts by this estimate until it is `called`.

    A later estimate for the same call replaces this one. An estimate of no calls means that the
    provider refused the call.
    """

    work: int
    call: Call
    spent_on: Purpose


class Called(Fact):
    """A model call has ended, and is charged."""

    work: int
    call: Call
    spent_on: Purpose


class Thought(Fact):
    """A member recorded a step of its own reasoning."""

    work: int
    key: Identifier
    text: str
    recalls: tuple[Identifier, ...] = Field((), exclude_if=not_)
    """The rooms whose memories it quotes."""


class Acted(Fact):
    """A member is about to use a tool."""

    work: int
    intent: ToolIntent


class Observed(Fact):
    """A tool that a member used gave its outcome."""

    work: int
    observation: Observation


class Disclosed(Fact):
    """A member declared models that it used, or input that it did not see."""

    work: int
    authorship: Authorship


class Dropped(Fact):
    """A piece of work came back undone."""

    work: int
    cause: DropCause
    reason: str


# Moving tasks through the flow.


class Said(Fact):
    """A member spoke, and passed the floor on."""

    work: int
    text: str
    instruction: str = ""
    step: Identifier
    """The step that comes next."""
    to: Identifier | None
    """Who has the floor next."""
    instead_of: Reference | None = None
    """Whom the speaker kept naming, though the flow did not allow it."""


class Moved(Fact):
    """A task went on to a step, or began to wait, with nothing said or checked."""

    task: Identifier
    signal: Signal | Literal["wait"]
    step: Identifier
    to: Identifier | None = None
    awaiting: tuple[Identifier, ...] = ()
    """The tasks that it waits for."""
    reason: str = ""


class Assigned(Fact):
    """A task was put on the board: by a member, or by the hub as a branch of a split."""

    task: Identifier
    parent: Identifier
    """The task that it is part of. Empty for the goal."""
    step: Identifier
    text: str
    to: Identifier | None = None
    bidders: tuple[Identifier, ...] = ()
    """Who may bid for it, if it has no member yet."""
    after: tuple[Identifier, ...] = ()
    checks: tuple[GateCheck, ...] = ()
    private: bool = False
    """Its result is for its author alone, unless it is picked."""


class Closed(Fact):
    """A task has ended."""

    task: Identifier
    status: Literal["done", "failed", "cancelled"]
    reason: str = ""


class Polled(Fact):
    """A poll was opened."""

    task: Identifier
    poll: Poll
    voters: tuple[Identifier, ...]
    newcomers: dict[Identifier, Member] = {}
    """The hub's agents among those who are invited."""


class Voted(Fact):
    """A member answered a poll."""

    work: int
    weight: float
    """The confidence of a bid; 1 for a vote; 0 for a no."""
    option: int | None = None
    """The option that was voted for, counted from 1."""
    reason: str = ""
    missing: bool = False
    """The voter failed or stayed away."""


class Decided(Fact):
    """A poll has ended."""

    task: Identifier
    chosen: tuple[Identifier, ...]
    """Who joins, gets the task, or has its draft go on."""
    summary: str


# Questions to people.


class Questioned(Fact):
    """A member asked a question. Its work waits for the asker's reply, or for approval."""

    work: int
    question: int
    text: str
    key: Reference
    approvers: Approvers | None = None
    """Who must approve, if it takes an approval and not a reply."""
    once: bool = Field(False, exclude_if=not_)
    """The reply permits one action."""


class Replied(Fact):
    """A question was answered, and its work goes on."""

    work: int
    question: int
    text: str
    metadata: JsonObject = {}
    """Merged into the goal's metadata."""


class Waiting(Fact):
    """The room can do nothing more until a question is answered."""

    until: int
    """When it gives up, in milliseconds since 1970, UTC."""


# What a member can do beside its work: search, share state, open child rooms.


class Scouted(Fact):
    """A member searched for agents to invite."""

    work: int
    query: str
    found: tuple[Candidate, ...]


class Stored(Fact):
    """A member wrote a key of the shared state. A null value removes the key."""

    room: Identifier
    work: int
    nonce: Identifier
    """Identifies the write, so that it counts once if it is sent again."""
    key: str
    value: Json
    askers: tuple[Identifier, ...] | None = Field(None, exclude_if=lambda askers: askers is None)
    """In a team's state: only rooms with these askers see it. If it is empty, all rooms do."""
    erased_key: Identifier = Field("", exclude_if=not_)
    """In the outline of an erased write: the digest of its key."""


class Spawned(Fact):
    """A member opened a child room for its work, or resumed one."""

    work: int
    room: Identifier
    budget: Budget
    """The child's budget. The unspent part is reserved for as long as the child runs."""


class Charged(Fact):
    """A child room's spending was charged to this room."""

    room: Identifier
    tally: Tally
    """All that the child has spent so far."""
    running: bool


# The gate.


class Drafted(Fact):
    """A draft arrived at the gate."""

    work: int | None
    """Absent if the hub picked the draft from among rivals."""
    task: Identifier = GOAL
    draft: int
    author: Identifier
    content: Completion
    adopts: Identifier | None = None
    """The task whose result the draft puts forward, if it is not new."""
    message: MessageMove | None = None
    """If the draft is no answer: the move that is held back until its text has passed."""


class Judged(Fact, VerdictSummary):
    """A check gave its verdict on a draft."""

    work: int
    draft: int
    reason: str
    evidence: str
    suggestion: str

    @property
    def summary(self) -> VerdictSummary:
        """The verdict without its words, as a receipt holds it."""
        return VerdictSummary(**self.model_dump(include=set(VerdictSummary.model_fields)))


class Examined(Fact):
    """A check finished before one that comes earlier. It counts only if that passes the draft."""

    verdict: Judged


class Passed(Fact):
    """A draft passed the gate. Until then, only its author and its validators could read it."""

    task: Identifier = GOAL
    draft: int
    author: Identifier
    content: Completion
    is_message: bool = False


class Rejected(Fact):
    """The gate rejected a draft."""

    task: Identifier = GOAL
    draft: int
    feedback: str
    """What its author is told."""
    repeats: int | None = None
    """The earlier draft that this one repeats. No check ran on it."""
    unmet: bool = False
    """It lacks something that its step requires. No check ran on it."""


# Ending a room, and going on with it.


class Ended(Fact):
    """The room has ended. It can be resumed unless it was delivered, rejected or cancelled."""

    status: Ending
    reason: str = ""
    limit: Limit | None = None
    """The limit that was reached, if the room is exhausted."""
    receipt: Receipt | None = None
    """For a delivered answer that was checked."""


class Resumed(Fact):
    """The room was resumed, with this budget."""

    budget: Budget
    charter: Charter | None = None
    """The new charter, if the team or the policy has changed."""
    origin: Origin | None = None
    kept: tuple[Identifier, ...] = ()
    """The asker's processes that are still alive, and keep their leases."""
    uncertified: bool = Field(False, exclude_if=not_)
    """The room's certificate no longer covers it."""


class Hosted(Fact):
    """A process took over the work of the asker's own members, since no live process had it."""

    host: Identifier


def artifacts_in(fact: Fact | None) -> tuple[Artifact, ...]:
    """Return the files that a fact names."""
    match fact:
        case Given(artifact=Artifact() as artifact) | Uploaded(part=Artifact() as artifact):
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
