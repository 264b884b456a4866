"""What members and askers see of a room's tasks, candidates and polls."""

from typing import Literal

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Json, Value
from moothall.protocol.work.content import Artifact, Completion

GOAL = ""
"""The name of the task that a room begins with. It is not on the board."""

TaskStatus = Literal["open", "running", "done", "failed", "cancelled"]


class TaskRecord(Value):
    """One line of the board."""

    name: Identifier
    text: str
    by: Identifier | None
    """Who assigned it. Absent if the flow did."""
    to: Identifier | None
    """Absent while it is open to bids."""
    after: tuple[Identifier, ...]
    status: TaskStatus
    reason: str = ""
    """Why it failed or was cancelled."""
    answer: str | None = None
    """Its result, once it is done. A rival's is withheld."""
    data: Json = None
    artifacts: tuple[Artifact, ...] = ()


class Candidate(Value):
    """An agent that a room could invite."""

    handle: Identifier
    description: str
    fit: float
    """From 0 to 1, and comparable between searches."""


class Poll(Value):
    """A question to several members at once."""

    about: Literal["invitation", "task", "conclusion", "drafts"]
    """The first two take a bid, and the others a vote."""
    text: str
    options: tuple[Completion, ...] = ()
    authors: tuple[Identifier, ...] = ()
    """Of each option. Nobody can vote for their own."""

    @property
    def takes_bids(self) -> bool:
        return self.about in ("invitation", "task")
