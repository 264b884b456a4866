"""Decide the commands that lease a job, record its progress, and complete or drop it."""

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.team.cards import HUB
from moothall.protocol.work.tool_uses import Observation, ToolIntent
from moothall.protocol.work.verdicts import Verdict
from moothall.rules import commands
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.flow.moves import decide_move
from moothall.rules.gate.approvals import decide_tool_use
from moothall.rules.gate.checks import tool_audience
from moothall.rules.gate.verdicts import record_verdict
from moothall.rules.state.room import Job, Room


def take_lease(room: Room, command: commands.TakeLease) -> list[Entry]:
    """Lease an offered job to a connection, under the next fence."""
    job = _require_offered(room, command.work)
    task = room.tasks[job.task]
    # No other event shows a private task's files to this member.
    files = task.prompt.artifacts if task.private and job.duty != "poll" else ()
    leased = facts.Leased(work=job.number, fence=job.fence + 1, holder=command.holder, files=files)
    return [Entry(job.member, leased, (job.member,))]


def abandon(room: Room, command: commands.AbandonWork) -> list[Entry]:
    """Drop a job whose member is offline or barred. Only a barred member loses a lease by this."""
    job = _require_offered(room, command.work, may_be_leased=bool(command.reason))
    offline = f"It was offline for {room.charter.patience:g} seconds. Start it, then resume."
    return [drop(room, job, "absent", command.reason or offline)]


def complete(room: Room, job: Job, command: commands.CompleteWork) -> list[Entry]:
    """Record the member's move. An illegal move drops the job, and the member is told why."""
    try:
        entries = decide_move(room, job, command.move, command.found)
    except IllegalMove as error:
        return [drop(room, job, "refused", str(error))]
    if command.authorship and job.is_authoring:
        disclosed = facts.Disclosed(work=job.number, authorship=command.authorship)
        entries.insert(0, Entry(job.member, disclosed, (job.member,)))
    return entries


def drop(room: Room, job: Job, cause: facts.DropCause, reason: str) -> Entry:
    """Record that a job came back undone. A check that crashed gives an inconclusive verdict."""
    if job.check and cause == "error":
        return record_verdict(room, job, Verdict("inconclusive", reason))
    actor = HUB if cause in ("lost", "absent", "refused") else job.member
    return Entry(actor, facts.Dropped(work=job.number, cause=cause, reason=reason), (job.member,))


def record_step(
    room: Room, job: Job, step: facts.Thought | ToolIntent | Observation
) -> list[Entry]:
    """Record a thought, the intent to use a tool, or that tool's outcome, once for each key."""
    if isinstance(step, facts.Thought):
        return [] if step.key in job.thought_keys else [Entry(job.member, step, (job.member,))]
    use = job.uses.get(step.key)
    if use and use.observation:
        return []
    if isinstance(step, ToolIntent):
        is_repeat = use and step.tries <= use.intent.tries
        return [] if is_repeat else decide_tool_use(room, job, step)
    if use is None:
        raise Refusal("invalid", "No intent has that key. Record it with `act` first.")
    observed = facts.Observed(work=job.number, observation=step)
    return [Entry(job.member, observed, tool_audience(room, job))]


def write_state(room: Room, job: Job, command: commands.WriteState) -> list[Entry]:
    """Record a write to the room's shared state."""
    is_new = room.shared.is_new(command.write, command.expected)
    return [Entry(job.member, command.write)] if is_new else []


def record_search(job: Job, search: facts.Scouted) -> list[Entry]:
    """Record a member's search for agents to invite."""
    return [Entry(job.member, search, (job.member,))]


def _require_offered(room: Room, work: int, *, may_be_leased: bool = False) -> Job:
    job = next((job for job in room.active_jobs if job.number == work), None)
    if room.status != "running" or job is None or (job.holder and not may_be_leased):
        raise Refusal("stale", f"Work {work} is not on offer.")
    return job
