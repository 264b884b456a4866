"""What the hub reports of rooms: results, summaries, totals, accounts, and rows for its indexes."""

from operator import not_
from typing import Any, Literal, NamedTuple

from pydantic import Field, PrivateAttr

from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Judged, Limit, Status
from moothall.protocol.log.receipts import Receipt, VerdictSummary
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.team.policy import Approvers
from moothall.protocol.team.trust import TrustMark
from moothall.protocol.values import Json, Value
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.spending import Purpose, Usage
from moothall.protocol.work.verdicts import EvidenceKind


class DraftRecord(Value):
    """A draft, and what became of it at the gate."""

    number: int
    author: str
    task: str | None = None
    """The task that it is for. Absent for a draft of the answer itself."""
    text: str
    data: Json
    artifacts: list[Artifact]
    status: Literal["held", "passed", "rejected"] = "held"
    feedback: str = ""
    """Why it was rejected."""


class Question(Value):
    """A question that waits for a person."""

    number: int
    member: str
    text: str
    approvers: Approvers | None = None
    """If present, the question takes these people's approval, and not a reply."""
    approved_by: tuple[str, ...] = ()


class Restoration(NamedTuple):
    """Under `redact`: the answer as it was signed, and the originals that were put back."""

    answer: str
    artifacts: list[Artifact]
    originals: dict[str, tuple[str, str]]
    """Each placeholder's label and value, by its code."""


class Result(Value):
    """How a room stands. `answer`, `data` and `artifacts` are empty unless it is delivered."""

    room: str
    """The room's id."""
    status: Status
    """`delivered` if there is an answer. Otherwise, how the room ended, or that it is not over."""
    reason: str = ""
    """Why the room ended without an answer, or is paused."""
    paused: bool = False
    """Someone has paused the room, and it waits to be resumed."""
    limit: Limit | None = None
    """The limit that was reached, if the room is exhausted."""
    answer: str | None = None
    """The text of the answer."""
    data: Any = None
    """The answer's JSON data, if it has any."""
    assurance: list[EvidenceKind] = []
    """The kinds of evidence behind the answer. Empty if it was not checked."""
    score: float | None = None
    """The lowest score that a check gave the answer, if any gave one."""
    certificate: Certificate | None = None
    """A bound on how often answers like this one are wrong, as the receipt signs it."""
    models: list[str] = []
    """The models that wrote the answer."""
    same_model: bool = Field(False, exclude_if=not_)
    """A verdict on the answer came from the model that wrote it."""
    unseen: list[str] = []
    """What the answer's authors and checks did not read or run, each after their name."""
    attempts: int = 0
    """How many new drafts were submitted, for the answer and for tasks."""
    drafts: list[DraftRecord] = []
    """Every draft that reached the gate, with what became of it."""
    verdicts: list[Judged] = []
    """Every verdict on those drafts."""
    usage: Usage = Usage()
    """The model calls, tokens and dollars that were spent, including child rooms."""
    artifacts: list[Artifact] = []
    """The files that come with the answer."""
    receipt: Receipt | None = None
    """The hub's signed statement of what the answer passed. Absent if nothing checked it."""
    usage_by: dict[Purpose, Usage] = {}
    """`usage`, split into coordination, work and checking."""
    tasks: dict[str, TaskRecord] = {}
    """The tasks that were assigned, by name."""
    questions: list[Question] = []
    """The questions that wait for a reply, oldest first; then those that need approval."""
    children: list[str] = []
    """The ids of the child rooms that its members opened."""
    redacted: bool = Field(False, exclude_if=not_)
    """The room's log, drafts and verdicts hold placeholders."""
    _restoration: Restoration | None = PrivateAttr(None)

    @property
    def awaits_others(self) -> bool:
        """Whether the room waits for something other than its asker's reply."""
        approval = bool(self.questions and self.questions[0].approvers)
        return self.status == "waiting" and (self.paused or approval)


class Summary(Value):
    """A room, as a list of rooms shows it."""

    room: str
    status: Status
    team: str
    asker: str
    goal: str
    """The first 200 characters of the goal."""
    opened: int
    since: int = 0
    """When its status last changed."""
    thread: str = ""
    usage: Usage
    parent: str | None = None
    branch_of: str | None = Field(None, exclude_if=not_)
    until: int | None = None
    """When a waiting room gives up on its reply."""
    awaits: Literal["reply", "approval", "resume"] | None = None
    agents: dict[str, str] = {}
    """Its members' handles on the hub, by their handles in the room."""
    erased: bool = False


class Offshoots(Value):
    """The rooms that go on from one room, oldest first."""

    follow_ups: list[Summary]
    branches: list[Summary]


class Pending(Value):
    """A question in someone's inbox, with its room."""

    room: Summary
    question: Question


class Total(Value):
    """One team's rooms of one day, without child rooms, whose cost is in their parents'."""

    day: int
    """The day's first millisecond, in UTC."""
    team: str
    rooms: int
    finished: int
    """How many have ended, other than by being cancelled."""
    delivered: int
    tokens: int
    usd: float
    unpriced: bool
    """A model had no known price, so `usd` leaves its calls out."""
    estimated: bool
    """Some of the figures are estimates."""
    asker: str | None = None
    """Whose rooms these are, if the totals were asked for by asker."""


class Experience(NamedTuple):
    """A task that a registered agent got past the gate."""

    agent: str
    asker: str
    task: str


class SpendingChange(NamedTuple):
    """A change to what an asker has spent."""

    asker: str
    time: int
    tokens: int
    usd: float


class IndexUpdate(NamedTuple):
    """What some new events add to the store's indexes."""

    summary: Summary | None = None
    experience: tuple[Experience, ...] = ()
    marks: tuple[TrustMark, ...] = ()
    spent: tuple[SpendingChange, ...] = ()


class Page(Value):
    """Events of any logs, in the order in which they were stored."""

    events: list[Event]
    first: int
    """Pass this as `before` to get older events."""
    last: int
    """Pass this as `after` to get newer events."""


class Contribution(Value):
    """What one agent did and spent in one member's seat."""

    member: str
    agent: str | None
    owner: str
    messages: int = 0
    drafts: list[int] = []
    """The numbers of its drafts."""
    passed: list[int] = []
    """The numbers of those that passed."""
    tools: list[str] = []
    models: list[str] = []
    usage: Usage = Usage()
    """Including that of its child rooms."""
    children: list[str] = []


class OversightStep(Value):
    """Something that a person or a regulator did in a room."""

    by: str
    what: str
    seq: int
    time: int


class Account(Value):
    """Who is responsible for a room: who asked, contributed, checked and stepped in."""

    room: str
    status: Status
    team: str
    asker: str
    author: str | None
    """Who wrote the delivered answer."""
    contributions: list[Contribution]
    verdicts: list[VerdictSummary]
    """The verdicts on the delivered answer; or, without one, on all drafts."""
    deeds: list[OversightStep]
    usage: Usage
