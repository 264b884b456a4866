"""A room's tasks, polls and candidates for invitation, as members and askers see them."""

from typing import Literal

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Json, Value
from moothall.protocol.work.content import Artifact, Completion

GOAL = ""
"""The name of the task that a room begins with. It is not on the board."""

TaskStatus = Literal["open", "running", "done", "failed", "cancelled"]


class TaskRecord(Value):
    """A task on a room's board."""

    name: Identifier
    text: str
    by: Identifier | None
    """Who assigned it. Absent if the flow did."""
    to: Identifier | None
    """Its member. Absent while it is open to bids."""
    after: tuple[Identifier, ...]
    """The tasks that must be done before it starts."""
    status: TaskStatus
    reason: str = ""
    """Why it failed or was cancelled."""
    answer: str | None = None
    """Its result, once it is done. Absent for a task that competes with rivals."""
    data: Json = None
    artifacts: tuple[Artifact, ...] = ()


class Candidate(Value):
    """An agent that a room could invite."""

    handle: Identifier
    description: str
    fit: float
    """How well it matches the query, from 0 to 1. Comparable between searches."""


class Poll(Value):
    """A question to several members at once."""

    about: Literal["invitation", "task", "conclusion", "drafts"]
    """An `invitation` or a `task` takes bids. A `conclusion` or `drafts` take votes."""
    text: str
    options: tuple[Completion, ...] = ()
    """What can be voted for."""
    authors: tuple[Identifier, ...] = ()
    """Who wrote each option. Nobody can vote for their own."""

    @property
    def takes_bids(self) -> bool:
        return self.about in ("invitation", "task")
