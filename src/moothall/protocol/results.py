"""What an asker is told about a room."""

from typing import Any, Literal, NamedTuple

from moothall.protocol.board import TaskRecord
from moothall.protocol.content import Artifact
from moothall.protocol.facts import Judged, Limit, Status
from moothall.protocol.receipts import Receipt
from moothall.protocol.spending import Purpose, Usage
from moothall.protocol.values import Json, Value
from moothall.protocol.verdicts import EvidenceKind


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


class Result(Value):
    """How a room stands. `answer`, `data` and `artifacts` are empty unless it is delivered."""

    room: str
    status: Status
    reason: str = ""
    """Why the room ended without an answer."""
    limit: Limit | None = None
    """Which one was reached, if it is exhausted."""
    answer: str | None = None
    data: Any = None
    assurance: list[EvidenceKind] = []
    """The kinds of evidence behind the answer. Empty if it was not checked."""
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
    """Those that wait for the asker's reply, oldest first."""
    children: list[str] = []
    """The rooms that its members opened."""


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


class Experience(NamedTuple):
    """A task that a registered agent got past the gate."""

    agent: str
    task: str
