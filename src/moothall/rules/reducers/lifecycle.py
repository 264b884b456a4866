"""Apply the facts that open, stop, resume and erase a room."""

from moothall.protocol.log import facts
from moothall.protocol.log.oversight import Erased
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.flow import DONE, Flow, Step
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Budget, Tally
from moothall.rules.gate import visibility
from moothall.rules.state.room import ChildRoom, Room, replace
from moothall.rules.state.task import TaskState


def opened(fact: facts.Opened, actor: str, time: int) -> Room:
    """Return a new room, whose one task is the goal."""
    return Room(
        charter=fact.charter,
        asker=actor.removeprefix("@"),
        request=fact.request,
        opened=time,
        time=time,
        tasks={GOAL: TaskState(GOAL, fact.charter.flow.start)},
        host=fact.host,
        project=fact.project,
    )


def given(room: Room, fact: facts.Given) -> Room:
    return replace(room, inputs=(*room.inputs, fact))


def snapshotted(room: Room, fact: facts.Snapshotted) -> Room:
    missing = frozenset(part.digest for part in fact.snapshot.parts)
    return replace(room, workspace=fact.snapshot, missing_parts=missing)


def uploaded(room: Room, fact: facts.Uploaded) -> Room:
    if fact.part is None:
        return room
    return replace(room, missing_parts=room.missing_parts - {fact.part.digest})


def asked(room: Room, fact: facts.Asked) -> Room:
    prompt = Completion(fact.goal, fact.data)
    room = room.with_task(room.goal, prompt=prompt, instruction=fact.instruction)
    return replace(room, asked=fact)


def waiting(room: Room, fact: facts.Waiting) -> Room:
    return replace(room, status="waiting", until=fact.until, host=None)


def ended(room: Room, fact: facts.Ended) -> Room:
    """End every lease, but keep the jobs, for a resume to take up."""
    return replace(room.without_leases(), status=fact.status, until=None, pause=None, host=None)


def resumed(room: Room, fact: facts.Resumed) -> Room:
    """Set the room running, and give everything that had failed a fresh start."""
    for task in room.tasks.values():
        votes = {voter: vote for voter, vote in task.votes.items() if not vote.missing}
        visits = {} if room.status == "exhausted" else task.visits
        room = room.with_task(task, failed_speakers=frozenset(), votes=votes, visits=visits)

    changes = {"budget": fact.budget, "origin": fact.origin}
    if fact.uncertified:
        changes["certificate"] = None
    charter = (fact.charter or room.charter).model_copy(update=changes)
    room = replace(
        room,
        status="running",
        until=None,
        pause=None,
        charter=charter,
        had_policy_checks=visibility.ever_had_policy_checks(room),
    )
    if fact.charter is not None:
        # What the old checks said tells nothing about the new ones.
        room = room.without_jobs(*(job for job in room.jobs.values() if job.duty == "check"))
        for task in room.tasks.values():
            room = room.with_task(task, verdicts=(), rejections=(), last_rejection=None)

    for job in room.jobs.values():
        # Registered agents keep their leases, as do those of the asker's processes that are alive.
        keeps_lease = charter.members[job.member].agent or job.holder in fact.kept
        holder = job.holder if keeps_lease else None
        # A member that declined is asked anew, and not handed its own recorded refusal.
        calls = () if fact.charter or job.cause == "declined" else job.calls
        room = room.with_job(job, holder=holder, calls=calls, failures=0, cause=None, error="")
    return room


def hosted(room: Room, fact: facts.Hosted) -> Room:
    """Free the leases of the asker's other processes, which have ended."""
    for job in room.hosted_jobs:
        if job.holder != fact.host:
            job = replace(job, holder=None)
        if job.cause == "lost":  # that was the process's failure, and not the member's
            job = replace(job, failures=0, cause=None, error="")
        room = room.with_job(job)
    return replace(room, host=fact.host)


def erased(fact: Erased, time: int) -> Room:
    """Return what is left of an erased room: its status and its spending, under an empty team."""
    steps = {"erased": Step(kind="task", on={"pass": DONE, "reject": "erased"})}
    flow = Flow(name="erased", start="erased", steps=steps)
    room = Room(
        charter=Charter(team=fact.team, members={}, flow=flow, checks=()),
        asker=fact.asker,
        request="",
        opened=fact.opened,
        time=time,
        tasks={GOAL: TaskState(GOAL, flow.start)},
        status=fact.status,
        since=time,
        erased=fact,
        turns=fact.tally.turns,
        usage_by=fact.tally.usage_by,
        children=dict.fromkeys(fact.children, ChildRoom(0, Budget(), Tally(), running=False)),
    )
    return room.with_usage_summed()
