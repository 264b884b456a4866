"""What an asker is told about a room."""

from operator import not_
from typing import Any, Literal, NamedTuple

from pydantic import Field, PrivateAttr

from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Judged, Limit, Status
from moothall.protocol.log.receipts import Receipt, VerdictSummary
from moothall.protocol.team.policy import Approvers
from moothall.protocol.team.trust import TrustMark
from moothall.protocol.values import Json, Value
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.spending import Purpose, Usage
from moothall.protocol.work.verdicts import EvidenceKind


class DraftRecord(Value):
    number: int
    author: str
    task: str | None = None
    """Absent for a draft of the answer itself."""
    text: str
    data: Json
    artifacts: list[Artifact]
    status: Literal["held", "passed", "rejected"] = "held"
    feedback: str = ""


class Question(Value):
    number: int
    member: str
    text: str
    approvers: Approvers | None = None
    """If present, it takes their approval, and not a reply."""
    approved_by: tuple[str, ...] = ()


class Restoration(NamedTuple):
    """What a receipt was signed for under `redact`, and what was put back."""

    answer: str
    artifacts: list[Artifact]
    originals: dict[str, tuple[str, str]]
    """Each placeholder's label and value, by its code."""


class Result(Value):
    """How a room stands. `answer`, `data` and `artifacts` are empty unless it is delivered."""

    room: str
    status: Status
    reason: str = ""
    """Why the room ended without an answer, or is paused."""
    paused: bool = False
    """It is waiting to be resumed."""
    limit: Limit | None = None
    """Which one was reached, if it is exhausted."""
    answer: str | None = None
    data: Any = None
    assurance: list[EvidenceKind] = []
    """The kinds of evidence behind the answer. Empty if it was not checked."""
    models: list[str] = []
    """Those that wrote the answer."""
    same_model: bool = Field(False, exclude_if=not_)
    """A verdict on the answer came from the model that wrote it."""
    unseen: list[str] = []
    """What the answer's authors and checks did not read or run, each after their name."""
    attempts: int = 0
    drafts: list[DraftRecord] = []
    verdicts: list[Judged] = []
    usage: Usage = Usage()
    artifacts: list[Artifact] = []
    receipt: Receipt | None = None
    usage_by: dict[Purpose, Usage] = {}
    """`usage`, split into coordination, work and checking."""
    tasks: dict[str, TaskRecord] = {}
    questions: list[Question] = []
    """Those that wait for the asker's reply, oldest first; then those that need approval."""
    children: list[str] = []
    """The rooms that its members opened."""
    redacted: bool = Field(False, exclude_if=not_)
    """Its log, its drafts and its verdicts hold placeholders."""
    _restoration: Restoration | None = PrivateAttr(None)

    @property
    def awaits_others(self) -> bool:
        """It is waiting, and no reply of its asker's would move it."""
        approval = bool(self.questions and self.questions[0].approvers)
        return self.status == "waiting" and (self.paused or approval)


class Summary(Value):
    """One line in a list of rooms."""

    room: str
    status: Status
    team: str
    asker: str
    goal: str
    """Its first 200 characters."""
    opened: int
    since: int = 0
    """When it came to its status."""
    thread: str = ""
    usage: Usage
    parent: str | None = None
    until: int | None = None
    """When a waiting room gives up on its reply."""
    awaits: Literal["reply", "approval", "resume"] | None = None
    agents: dict[str, str] = {}
    """The handles on the hub of its members, by their handles in the room."""
    erased: bool = False


class Pending(Value):
    """A question in someone's inbox."""

    room: Summary
    question: Question


class Total(Value):
    """One team's rooms of one day, without child rooms, whose cost their parents hold."""

    day: int
    """Its first millisecond, in UTC."""
    team: str
    rooms: int
    finished: int
    """Those that came to an end by themselves."""
    delivered: int
    tokens: int
    usd: float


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
    """What some events add to the store's indexes."""

    summary: Summary | None = None
    experience: tuple[Experience, ...] = ()
    marks: tuple[TrustMark, ...] = ()
    spent: tuple[SpendingChange, ...] = ()


class Page(Value):
    """Events of any logs, in the order in which they were stored."""

    events: list[Event]
    first: int
    """Pass it as `before` for older ones."""
    last: int
    """Pass it as `after` for newer ones."""


class Contribution(Value):
    member: str
    agent: str | None
    owner: str
    messages: int = 0
    drafts: list[int] = []
    passed: list[int] = []
    tools: list[str] = []
    models: list[str] = []
    usage: Usage = Usage()
    """Its child rooms' included."""
    children: list[str] = []


class OversightStep(Value):
    """A person's or a regulator's step in a room."""

    by: str
    what: str
    seq: int
    time: int


class Account(Value):
    """Who answers for a room."""

    room: str
    status: Status
    team: str
    asker: str
    author: str | None
    """Of the delivered answer."""
    contributions: list[Contribution]
    verdicts: list[VerdictSummary]
    """On the delivered answer; or, without one, on all drafts."""
    deeds: list[OversightStep]
    usage: Usage
