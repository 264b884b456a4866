"""The in-memory state of one task: its place in the flow, its draft at the gate, its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from moothall.protocol.log.facts import (
    Drafted,
    Judged,
    Polled,
    Voted,
)
from moothall.protocol.team.charter import GateCheck
from moothall.protocol.views.brief import QuestionReply, Rejection
from moothall.protocol.work.board import GOAL, TaskStatus
from moothall.protocol.work.content import Completion


class PassedDraft(NamedTuple):
    """A draft that has passed the gate, and so is its task's result."""

    task: str
    author: str
    content: Completion
    question: str
    """What the draft answers."""
    verdicts: tuple[Judged, ...]
    basis: tuple[str, ...]
    """The team, the policy and the guidance under which the verdicts were given."""
    models: tuple[str, ...]
    """The models that wrote it."""


class RejectedDraft(NamedTuple):
    """A draft that the gate has turned down."""

    rejection: Rejection
    step: str
    is_message: bool
    readers: tuple[str, ...]
    """The members who may read the feedback."""
    state_writes: int
    """How often the shared state had been written. The same draft may pass after another write."""


@dataclass(frozen=True)
class TaskState:
    """One task on its way through the flow."""

    name: str
    step: str
    text: str = ""
    parent: str = GOAL
    assigner: str | None = None
    """The member who assigned it. None for the goal, and for a branch of a split."""
    bidders: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The tasks that must be done before it starts."""
    checks: tuple[GateCheck, ...] = ()
    private: bool = False
    """It is one of several rivals, whose results stay hidden unless they are picked."""
    status: TaskStatus = "open"
    reason: str = ""

    speaker: str | None = None
    """Who has the floor, or is to have it next."""
    prompt: Completion = field(default_factory=Completion)
    instruction: str = ""
    prompts: Mapping[str, Completion] = field(default_factory=dict)
    """Each step's last prompt, for when a rejection leads back to that step."""
    visits: Mapping[str, int] = field(default_factory=dict)
    failed_speakers: frozenset[str] = frozenset()
    """They are skipped until the room is resumed."""
    awaiting: tuple[str, ...] = ()
    """The tasks that must end before it goes on."""
    news: tuple[tuple[str | None, str], ...] = ()
    """Notices to deliver, each with its member. None stands for whoever speaks next."""
    keys_written: frozenset[str] = frozenset()
    """The keys of the shared state that it has set at this step."""
    replies: Mapping[str, tuple[QuestionReply, ...]] = field(default_factory=dict)
    """The asker's replies to each author at this step, so that no question is asked twice."""

    poll: Polled | None = None
    votes: Mapping[str, Voted] = field(default_factory=dict)

    pending_draft: Drafted | None = None
    """The draft that waits at the gate."""
    verdicts: tuple[Judged, ...] = ()
    """The conclusive verdicts and the abstentions on the pending draft."""
    has_quorum: bool = False
    rejections: tuple[RejectedDraft, ...] = ()
    """The rejections at each step since that step's last accepted draft."""
    last_rejection: RejectedDraft | None = None
    """The rejection that led to this step, if one did."""
    result: PassedDraft | None = None
    """Its last draft to pass, or the last result of a task that it assigned."""

    @property
    def failed_attempts(self) -> list[RejectedDraft]:
        """The rejections that count against `attempts`: those at the last rejection's step."""
        last = self.last_rejection
        if last is None:
            return []
        place = (last.step, last.is_message)
        return [each for each in self.rejections if (each.step, each.is_message) == place]
