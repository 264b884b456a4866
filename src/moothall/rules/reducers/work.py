"""Apply the facts about a job in progress: its lease, its steps, its questions and its failures."""

from moothall.protocol.log import facts
from moothall.protocol.work.tool_uses import Use
from moothall.rules import budget
from moothall.rules.state.room import Room, replace


def leased(room: Room, fact: facts.Leased) -> Room:
    """Give the job its holder, and reserve its share of the budget."""
    job = room.jobs[fact.work]
    return room.with_job(
        job,
        fence=fact.fence,
        holder=fact.holder,
        allowance=budget.allowance_for(room, job),
        had_whole_budget=len(room.active_jobs) == 1,
        underfunded=False,
    )


def thought(room: Room, fact: facts.Thought) -> Room:
    job = room.jobs[fact.work]
    return room.with_job(job, thought_keys=job.thought_keys | {fact.key})


def acted(room: Room, fact: facts.Acted) -> Room:
    job = room.jobs[fact.work]
    return room.with_job(job, uses={**job.uses, fact.intent.key: Use(intent=fact.intent)})


def observed(room: Room, fact: facts.Observed) -> Room:
    job = room.jobs[fact.work]
    key = fact.observation.key
    use = Use(intent=job.uses[key].intent, observation=fact.observation)
    # Long work that gets further is not failed for three faults that lie far apart.
    failures = job.failures if fact.observation.failed else 0
    return room.with_job(job, uses={**job.uses, key: use}, failures=failures)


def stored(room: Room, fact: facts.Stored) -> Room:
    task = room.tasks[room.jobs[fact.work].task]
    room = room.with_task(task, keys_written=task.keys_written | {fact.key})
    return replace(room, shared=room.shared.with_write(fact))


def questioned(room: Room, fact: facts.Questioned) -> Room:
    """Suspend the job until its question is answered."""
    room = replace(room, question_count=fact.question)
    return room.with_job(room.jobs[fact.work], holder=None, suspended=True, question=fact)


def came_back_undone(room: Room, work: int, cause: facts.DropCause, error: str) -> Room:
    """Put a job back on offer after a drop or an inconclusive verdict, and count the failure."""
    job = room.jobs[work]
    underfunded = cause in ("tokens", "usd") and not job.had_whole_budget
    is_failure = cause not in ("stopped", "tokens", "usd")
    return room.with_job(
        job,
        holder=None,
        # A job that declines is suspended only while its reason is at the gate.
        suspended=job.suspended and cause != "declined",
        awaits_earlier_checks=cause != "stopped" and room.runs_early(job),
        early_verdict=None,
        # Model replies that led to a refused move would only lead to it again.
        calls=() if cause == "refused" else job.calls,
        failures=job.failures + is_failure,
        cause=None if underfunded else cause,
        error=error,
        underfunded=underfunded,
    )
