"""The state of a room. It holds what the rules need next, and none of the history.

A room is a set of tasks, each at a step of the flow. It begins with one, the goal. Members assign
others and splits open others, and all of them take the same way through the same gate.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from moothall.protocol.log.facts import (
    Asked,
    Calling,
    Drafted,
    DropCause,
    Duty,
    Given,
    Judged,
    Polled,
    Questioned,
    Status,
    Voted,
)
from moothall.protocol.log.oversight import Erased, Guided, Paused
from moothall.protocol.team.charter import Charter, GateCheck
from moothall.protocol.team.flow import Step
from moothall.protocol.views.brief import QuestionReply, Rejection
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.board import GOAL, TaskStatus
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import (
    Allowance,
    Budget,
    Call,
    Purpose,
    Tally,
    Usage,
    add_usage,
)
from moothall.protocol.work.tool_uses import Use
from moothall.rules.state.shared import SharedState
from moothall.rules.state.stalls import StallTracker

S = TypeVar("S", "Job", "TaskState", "Room")


def replace(state: S, /, **changes: Any) -> S:
    """As in `dataclasses`, at a tenth of the cost, which every event pays several times."""
    changed = object.__new__(type(state))
    object.__setattr__(changed, "__dict__", state.__dict__ | changes)
    return changed


@dataclass(frozen=True)
class Job:
    """Work that has been offered and not yet completed."""

    work: int
    task: str
    member: str
    duty: Duty
    check: GateCheck | None = None
    news: str = ""

    fence: int = 0
    holder: str | None = None
    calls: tuple[Call, ...] = ()
    uses: Mapping[str, Use] = field(default_factory=dict)
    thoughts: frozenset[str] = frozenset()
    """Their keys."""
    failures: int = 0
    cause: DropCause | None = None
    error: str = ""

    grant: Allowance = field(default_factory=lambda: Allowance(tokens=0, usd=0))
    """What is left of the budget that its lease reserved."""
    alone: bool = True
    """No other work had a share of the budget when it was leased."""
    starved: bool = False
    """Its share was too small, but all of the budget might do."""

    resting: bool = False
    """Its message is at the gate, or its question with the asker."""
    question: Questioned | None = None
    replies: tuple[QuestionReply, ...] = ()
    approved_by: tuple[str, ...] = ()
    """Who has approved its question so far."""
    rulings: Mapping[str, str | None] = field(default_factory=dict)
    """For each key that approvers have decided on: why they refused, or None if they agreed."""

    @property
    def is_authoring(self) -> bool:
        return self.duty in ("turn", "task")


class PassedDraft(NamedTuple):
    """A draft that passed."""

    task: str
    author: str
    content: Completion
    question: str
    verdicts: tuple[Judged, ...]
    basis: tuple[str, ...]
    """The team, the policy and the guidance under which those verdicts were given."""
    models: tuple[str, ...]
    """Those that wrote it."""


class RejectedDraft(NamedTuple):
    """A draft that was turned down."""

    rejection: Rejection
    step: str
    is_message: bool
    readers: tuple[str, ...]
    writes: int
    """How often the room's state had been written. The same draft may do after another write."""


@dataclass(frozen=True)
class TaskState:
    name: str
    step: str
    text: str = ""
    parent: str = GOAL
    assigner: str | None = None
    bidders: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    checks: tuple[GateCheck, ...] = ()
    private: bool = False
    status: TaskStatus = "open"
    reason: str = ""

    speaker: str | None = None
    """Who has the floor, or is to have it next."""
    prompt: Completion = field(default_factory=Completion)
    instruction: str = ""
    prompts: Mapping[str, Completion] = field(default_factory=dict)
    """What each step was last given, for when a rejection leads back to it."""
    visits: Mapping[str, int] = field(default_factory=dict)
    benched: frozenset[str] = frozenset()
    """Speakers who failed, and whom the floor now passes by."""
    awaiting: tuple[str, ...] = ()
    news: tuple[tuple[str | None, str], ...] = ()
    """What a member, or whoever comes next, has yet to be told."""
    wrote: frozenset[str] = frozenset()
    """The keys that it has set at this step."""
    replies: Mapping[str, tuple[QuestionReply, ...]] = field(default_factory=dict)
    """What the asker has told each author at this step, so as not to be asked again."""

    poll: Polled | None = None
    votes: Mapping[str, Voted] = field(default_factory=dict)

    held: Drafted | None = None
    """The draft at the gate."""
    verdicts: tuple[Judged, ...] = ()
    """The conclusive verdicts on it."""
    backed: bool = False
    """It has its quorum."""
    setbacks: tuple[RejectedDraft, ...] = ()
    """For each step, those since it last had a draft pass."""
    sent_back: RejectedDraft | None = None
    """The one that led to this step."""
    result: PassedDraft | None = None
    """Its last draft to pass, or the last result of a task that it assigned."""

    @property
    def strikes(self) -> list[RejectedDraft]:
        """The setbacks of the step whose rejection led here."""
        last = self.sent_back and (self.sent_back.step, self.sent_back.is_message)
        return [each for each in self.setbacks if (each.step, each.is_message) == last]


class Pause(NamedTuple):
    by: str
    fact: Paused


class CallInFlight(NamedTuple):
    """A model call that has been sent, and has not ended."""

    fact: Calling
    """With its latest estimate."""
    sent: int


class ChildRoom(NamedTuple):
    work: int
    budget: Budget
    tally: Tally
    running: bool


@dataclass(frozen=True)
class Room:
    charter: Charter
    asker: str
    request: str
    opened: int
    time: int
    """Of the last event."""
    tasks: Mapping[str, TaskState]
    """Those that have not ended, the goal first."""
    closed_tasks: dict[str, TaskState] = field(default_factory=dict)
    jobs: Mapping[int, Job] = field(default_factory=dict)

    host: str | None = None
    """The process that does the work of the asker's own members, until the room ends or asks."""
    host_since: int = 0

    status: Status = "running"
    since: int | None = None
    """When its status last changed."""
    until: int | None = None
    """While it waits: when it gives up on a reply."""
    elapsed: int = 0
    """Milliseconds spent running, which leaves out every wait for a reply or a resume."""
    asked: Asked = field(default_factory=lambda: Asked(goal=""))
    inputs: tuple[Given, ...] = ()

    recruited: frozenset[str] = frozenset()
    """The members that came by an invitation to the hub's agents, whether or not they accepted."""
    declined: frozenset[str] = frozenset()
    dismissed: frozenset[str] = frozenset()
    former_agents: frozenset[str] = frozenset()
    """The addresses of agents that were replaced. One that came back might check its own draft."""
    pause: Pause | None = None
    guidance: tuple[Guided, ...] = ()
    erased: Erased | None = None
    talk: StallTracker = field(default_factory=StallTracker)
    shared: SharedState = field(default_factory=SharedState)
    children: Mapping[str, ChildRoom] = field(default_factory=dict)
    authorship: Mapping[tuple[str, str], Authorship] = field(default_factory=dict)
    """By task and member, since that member's last rejected draft."""
    cleared: frozenset[int] = frozenset()
    """Under a policy, the drafts that the asker may read."""
    was_policed: bool = False
    """It ran under a policy's checks before it was last resumed."""

    offer_count: int = 0
    draft_count: int = 0
    question_count: int = 0
    turns: int = 0
    """Its own, without those of child rooms. So is `usage_by`."""
    usage_by: Mapping[Purpose, Usage] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    """The sum of its `tally`, which the rules ask for at every step."""
    in_flight: Mapping[tuple[int, str], CallInFlight] = field(default_factory=dict)
    """By work and id. They are not in `usage`, since their leases have reserved what they cost."""

    @property
    def askers(self) -> tuple[str, ...]:
        """Who asked for the room at the top, and all others who opened one on the way down."""
        return self.charter.asker_chain(self.asker)

    @property
    def goal(self) -> TaskState:
        return self.tasks[GOAL]

    @property
    def speakers(self) -> tuple[str, ...]:
        return tuple(handle for handle in self.charter.speakers if handle not in self.dismissed)

    def step_of(self, task: TaskState) -> Step:
        return self.charter.flow.steps[task.step]

    def jobs_of(self, task: TaskState) -> list[Job]:
        return [job for job in self.jobs.values() if job.task == task.name]

    @property
    def active_jobs(self) -> list[Job]:
        """The work to hand out. Starved work goes last and singly, when the others are done."""
        awake = [job for job in self.jobs.values() if not job.resting]
        return [job for job in awake if not job.starved] or awake[:1]

    @property
    def open_questions(self) -> list[Questioned]:
        asked = (job.question for job in self.jobs.values() if job.question)
        return sorted(asked, key=lambda question: (bool(question.approvers), question.question))

    @property
    def all_turns(self) -> int:
        """With those of its child rooms."""
        return self.turns + sum(child.tally.turns for child in self.children.values())

    @property
    def tally(self) -> Tally:
        usage_by = dict(self.usage_by)
        sent = (each.fact for each in self.in_flight.values())
        in_flight = add_usage({}, ((fact.spent_on, fact.call.usage) for fact in sent))
        for child in self.children.values():
            usage_by = add_usage(usage_by, child.tally.usage_by.items())
            in_flight = add_usage(in_flight, child.tally.in_flight.items())
        return Tally.model_construct(turns=self.all_turns, usage_by=usage_by, in_flight=in_flight)

    def with_usage_summed(self) -> "Room":
        return replace(self, usage=self.tally.usage)

    def with_task(self, task: TaskState, **changes: Any) -> "Room":
        return replace(self, tasks={**self.tasks, task.name: replace(task, **changes)})

    def with_job(self, job: Job, **changes: Any) -> "Room":
        return replace(self, jobs={**self.jobs, job.work: replace(job, **changes)})

    def without_jobs(self, *jobs: Job) -> "Room":
        gone = {job.work for job in jobs}
        return replace(self, jobs={w: job for w, job in self.jobs.items() if w not in gone})
