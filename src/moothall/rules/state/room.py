"""The in-memory state of a room: what the rules need in order to decide, and none of the history.

A room is a set of tasks, each at one step of the flow. It begins with one task, the goal. Members
assign further tasks and splits open them, and every task passes the same gate. When a task needs a
member to act, the room offers a job, which one connection at a time can lease.

All state is immutable, and only `rules/reducers/` makes new state from old.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from moothall.protocol.log.facts import (
    Asked,
    Branched,
    Calling,
    DropCause,
    Duty,
    Given,
    Judged,
    Questioned,
    Status,
)
from moothall.protocol.log.oversight import Erased, Guided, Paused
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Charter, GateCheck
from moothall.protocol.team.flow import Step
from moothall.protocol.views.brief import QuestionReply
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.board import GOAL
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
from moothall.protocol.work.workspace import Snapshot
from moothall.rules.state.shared import SharedState
from moothall.rules.state.stalls import StallTracker
from moothall.rules.state.task import TaskState

S = TypeVar("S", "Job", "TaskState", "Room")


def replace(state: S, /, **changes: Any) -> S:
    """Like `dataclasses.replace`, at a tenth of the cost, which every event pays several times."""
    changed = object.__new__(type(state))
    object.__setattr__(changed, "__dict__", state.__dict__ | changes)
    return changed


@dataclass(frozen=True)
class Job:
    """A piece of work that has been offered to a member and not yet completed."""

    number: int
    """Its number in the room, which facts and leases call `work`."""
    task: str
    member: str
    duty: Duty
    check: GateCheck | None = None
    news: str = ""
    """What the member is told about the events that led to this work."""

    begun_in: str = ""
    """In a branch: the room in which it was first leased, if that is an earlier one."""
    fence: int = 0
    """How often it has been leased. Only the latest lease is valid."""
    holder: str | None = None
    """The connection that holds the lease."""
    calls: tuple[Call, ...] = ()
    uses: Mapping[str, Use] = field(default_factory=dict)
    thought_keys: frozenset[str] = frozenset()
    failures: int = 0
    cause: DropCause | None = None
    """Why it last came back undone. `error` has the details."""
    error: str = ""

    allowance: Allowance = field(default_factory=lambda: Allowance(tokens=0, usd=0))
    """What is left of the budget that its lease reserved."""
    had_whole_budget: bool = True
    """No other job had a share of the budget when it was leased."""
    underfunded: bool = False
    """Its share of the budget was too small, but the whole budget might be enough."""

    suspended: bool = False
    """It waits for the gate to pass its message, or for a reply to its question."""
    awaits_earlier_checks: bool = False
    """It is a check that ran early, and has a verdict or has failed. Neither counts yet."""
    early_verdict: Judged | None = None
    question: Questioned | None = None
    replies: tuple[QuestionReply, ...] = ()
    approved_by: tuple[str, ...] = ()
    """Who has approved its question so far."""
    approval_outcomes: Mapping[str, str | None] = field(default_factory=dict)
    """By question key: why the approvers refused, or None if they agreed."""

    @property
    def is_authoring(self) -> bool:
        """Whether it is an author's work, and not a check or a vote."""
        return self.duty in ("turn", "task")


class Pause(NamedTuple):
    """Who has paused a room, and why."""

    by: str
    fact: Paused


class CallInFlight(NamedTuple):
    """A model call that has been sent, and has not ended."""

    fact: Calling
    """The call with its latest estimate."""
    sent: int


class ChildRoom(NamedTuple):
    """What a room knows of a room that one of its jobs has opened."""

    work: int
    budget: Budget
    tally: Tally
    running: bool


@dataclass(frozen=True)
class Room:
    """The state of a room after some of its events. Times are in milliseconds."""

    charter: Charter
    asker: str
    request: str
    """The digest of the request that opened it."""
    opened: int
    time: int
    """The time of the last event."""
    tasks: Mapping[str, TaskState]
    """The tasks that have not ended, the goal first."""
    closed_tasks: dict[str, TaskState] = field(default_factory=dict)
    jobs: Mapping[int, Job] = field(default_factory=dict)

    host: str | None = None
    """The process that does the work of the asker's own members, until the room ends or asks."""

    status: Status = "running"
    since: int | None = None
    """When its status last changed."""
    until: int | None = None
    """While it waits: when it gives up on a reply."""
    elapsed: int = 0
    """The time spent running, without the waits for a reply or a resume."""
    asked: Asked = field(default_factory=lambda: Asked(goal=""))
    inputs: tuple[Given, ...] = ()
    workspace: Snapshot | None = None
    missing_parts: frozenset[str] = frozenset()
    """The digests of the snapshot's parts that have not been uploaded. Work waits for them."""
    project: str | None = None
    """The folder on the asker's machine that the work is about."""
    branch: Branched | None = None
    """Where it left its original, if it is a branch."""

    recruited: frozenset[str] = frozenset()
    """The hub's agents that were invited, whether or not they accepted."""
    declined: frozenset[str] = frozenset()
    dismissed: frozenset[str] = frozenset()
    former_agents: frozenset[str] = frozenset()
    """The addresses of agents that were replaced. One that came back might check its own draft."""
    pause: Pause | None = None
    guidance: tuple[Guided, ...] = ()
    erased: Erased | None = None
    stalls: StallTracker = field(default_factory=StallTracker)
    shared: SharedState = field(default_factory=SharedState)
    children: Mapping[str, ChildRoom] = field(default_factory=dict)
    authorship: Mapping[tuple[str, str], Authorship] = field(default_factory=dict)
    """By task and member, since that member's last rejected draft."""
    cleared_drafts: frozenset[int] = frozenset()
    """Under a policy, the drafts that the asker may read."""
    had_policy_checks: bool = False
    """It ran under a policy's checks before it was last resumed."""

    offer_count: int = 0
    draft_count: int = 0
    question_count: int = 0
    turns: int = 0
    """Its own turns, without those of child rooms."""
    usage_by: Mapping[Purpose, Usage] = field(default_factory=dict)
    """Its own usage, without that of child rooms."""
    usage: Usage = field(default_factory=Usage)
    """The same as `tally.usage`. It is cached because the rules read it at every step."""
    in_flight: Mapping[tuple[int, str], CallInFlight] = field(default_factory=dict)
    """By work and call id. They are not in `usage`, since their leases have reserved their cost."""

    @property
    def is_open(self) -> bool:
        """Whether the room has not ended."""
        return self.status in ("running", "waiting")

    @property
    def askers(self) -> tuple[str, ...]:
        """The asker of the top room, then everyone else who opened a room on the way down."""
        return self.charter.asker_chain(self.asker)

    @property
    def goal(self) -> TaskState:
        return self.tasks[GOAL]

    @property
    def speakers(self) -> tuple[str, ...]:
        everyone = self.charter.speakers
        if not self.dismissed:
            return everyone
        return tuple(handle for handle in everyone if handle not in self.dismissed)

    def may_lift_pause(self, person: str, *, overrules: bool) -> bool:
        """A pause is for whoever imposed it to lift, unless that was the hub."""
        return overrules or self.pause is None or self.pause.by in (person, HUB)

    def step_of(self, task: TaskState) -> Step:
        return self.charter.flow.steps[task.step]

    def jobs_of(self, task: TaskState) -> list[Job]:
        return [job for job in self.jobs.values() if job.task == task.name]

    def runs_early(self, job: Job) -> bool:
        """Whether the job is a check, and an earlier check of the same draft is yet to end."""
        return job.duty == "check" and any(
            other.duty == "check" and other.task == job.task and other.number < job.number
            for other in self.jobs.values()
        )

    @property
    def active_jobs(self) -> list[Job]:
        """The jobs to hand out. Underfunded jobs go last, one at a time."""
        jobs = self.jobs.values()
        ready = [job for job in jobs if not (job.suspended or job.awaits_earlier_checks)]
        return [job for job in ready if not job.underfunded] or ready[:1]

    @property
    def hosted_jobs(self) -> list[Job]:
        """The jobs that the asker's own process does, because no registered agent does."""
        return [job for job in self.jobs.values() if not self.charter.members[job.member].agent]

    @property
    def open_questions(self) -> list[Questioned]:
        """The questions that need a reply, oldest first, then those that need approval."""
        asked = (job.question for job in self.jobs.values() if job.question)
        return sorted(asked, key=lambda question: (bool(question.approvers), question.question))

    def find_open_question(self, number: int) -> Questioned | None:
        return next((each for each in self.open_questions if each.question == number), None)

    @property
    def all_turns(self) -> int:
        """Its own turns and those of its child rooms."""
        return self.turns + sum(child.tally.turns for child in self.children.values())

    @property
    def tally(self) -> Tally:
        """All that the room and its child rooms have spent."""
        usage_by = dict(self.usage_by)
        sent = (each.fact for each in self.in_flight.values())
        in_flight = add_usage({}, ((fact.spent_on, fact.call.usage) for fact in sent))
        for child in self.children.values():
            usage_by = add_usage(usage_by, child.tally.usage_by.items())
            in_flight = add_usage(in_flight, child.tally.in_flight.items())
        return Tally.model_construct(turns=self.all_turns, usage_by=usage_by, in_flight=in_flight)

    def with_usage_summed(self) -> "Room":
        """Refresh `usage`. Call it after any change to `usage_by` or to a child's tally."""
        return replace(self, usage=self.tally.usage)

    def with_task(self, task: TaskState, **changes: Any) -> "Room":
        return replace(self, tasks={**self.tasks, task.name: replace(task, **changes)})

    def with_job(self, job: Job, **changes: Any) -> "Room":
        return replace(self, jobs={**self.jobs, job.number: replace(job, **changes)})

    def without_jobs(self, *jobs: Job) -> "Room":
        gone = {job.number for job in jobs}
        remaining = {work: job for work, job in self.jobs.items() if work not in gone}
        return replace(self, jobs=remaining)

    def without_leases(self) -> "Room":
        jobs = {work: replace(job, holder=None) for work, job in self.jobs.items()}
        return replace(self, jobs=jobs)
