"""From a command to entries for the log, or to a refusal."""

from moothall.errors import Refusal
from moothall.protocol import facts
from moothall.protocol.cards import HUB
from moothall.protocol.content import Completion
from moothall.protocol.events import Entry
from moothall.protocol.moves import Conclude, Move, Say
from moothall.protocol.verdicts import Verdict
from moothall.rules import budget, commands, gate
from moothall.rules.briefing import legal_moves
from moothall.rules.fold import apply
from moothall.rules.progress import owed
from moothall.rules.state import Job, Room

FINAL = ("delivered", "rejected", "cancelled")
"""The endings that cannot be resumed."""


def decide(room: Room | None, command: commands.Command, now: int) -> list[Entry]:
    """What the command records, followed by all that the hub then owes the room."""
    entries = _obey(room, command)
    for entry in entries:
        room = apply(room, entry, now)
    while room and (following := owed(room, now)):
        entries.append(following)
        room = apply(room, following, now)
    return entries


def _obey(room: Room | None, command: commands.Command) -> list[Entry]:
    if isinstance(command, commands.Open):
        return _open(room, command)
    if room is None:
        raise Refusal("unknown", "There is no such room.")
    match command:
        case commands.Resume():
            return [_resume(room, command)]
        case commands.Cancel():
            return _cancel(room, command)
        case commands.Tick():
            return []
        case commands.Take():
            job = _open_job(room, command.work)
            leased = facts.Leased(work=job.work, fence=job.fence + 1, holder=command.holder)
            return [Entry(job.member, leased, (job.member,))]
        case commands.Abandon():
            reason = f"It was offline for {room.charter.patience:g} seconds. Start it, then resume."
            return [_drop(room, _open_job(room, command.work), "absent", reason)]
        case commands.Report():
            return _report(room, held_job(room, command), command)
        case commands.Complete():
            return [_complete(room, held_job(room, command), command.move)]
        case commands.Drop():
            return [_drop(room, held_job(room, command), command.cause, command.reason)]


def held_job(room: Room, lease: commands.Leased) -> Job:
    job = room.jobs.get(lease.work)
    if room.status != "running":
        raise Refusal("stale", f"The room is {room.status}, so it takes no more work.")
    if job is None or (job.fence, job.holder) != (lease.fence, lease.holder):
        raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
    return job


def _open(room: Room | None, command: commands.Open) -> list[Entry]:
    if room is not None:
        if (room.asker, room.request) != (command.by, command.request):
            raise Refusal("conflict", "That key already opened a different room. Use a new key.")
        return []
    if not command.asked.goal.strip():
        raise Refusal("invalid", "The goal is empty. Say what you want done.")
    asker, charter = f"@{command.by}", command.charter
    sworn = tuple(check.validator for check in charter.checks if check.hidden)
    return [
        Entry(asker, facts.Opened(charter=charter, request=command.request), ()),
        *([Entry(asker, command.recalled)] if command.recalled else []),
        *(Entry(asker, given, sworn if given.hidden else None) for given in command.inputs),
        Entry(asker, command.asked),
    ]


def _resume(room: Room, command: commands.Resume) -> Entry:
    if room.status in FINAL:
        raise Refusal("stale", f"The room is {room.status}, which is final. Start a new one.")
    old, new = room.charter, command.charter or room.charter
    changed = new.source != old.source
    if changed and not command.force:
        raise Refusal(
            "conflict",
            f"The team {old.team} has changed since this room began. Restore it, or go on under "
            "the changed team with --force (in Python, force=True).",
        )
    # A waiting draft keeps its author, or the receipt would credit it to someone else.
    authors = (step.speaker for step in old.flow.steps.values())
    if changed and (new.flow != old.flow or any(new.members[a] != old.members[a] for a in authors)):
        raise Refusal("conflict", "A room cannot change its flow or its authors. Start a new one.")
    limits = command.budget or (new if changed else old).budget
    resumed = facts.Resumed(budget=limits, charter=new if changed else None, origin=new.origin)
    return Entry(f"@{command.by}", resumed, ())


def _cancel(room: Room, command: commands.Cancel) -> list[Entry]:
    if room.status == "cancelled":
        return []
    if room.status in FINAL:
        raise Refusal("stale", f"The room is already {room.status}, so there is nothing to cancel.")
    ended = facts.Ended(status="cancelled", reason=f"Cancelled by {command.by}.")
    return [Entry(f"@{command.by}", ended)]


def _open_job(room: Room, work: int) -> Job:
    job = room.jobs.get(work)
    if room.status != "running" or job is None or job.holder is not None:
        raise Refusal("stale", f"Work {work} is not on offer.")
    return job


def _report(room: Room, job: Job, command: commands.Report) -> list[Entry]:
    if any(call.id == command.call.id for call in job.calls):
        return []
    entries = [Entry(job.member, facts.Called(work=job.work, call=command.call), (job.member,))]
    # The call that crosses a limit may finish its work. One that starts beyond it ends the room.
    if spent := budget.overspent(room, checking=job.check is not None):
        entries.append(Entry(HUB, facts.Ended(status="exhausted", reason=spent)))
    return entries


def _drop(room: Room, job: Job, cause: facts.Cause, reason: str) -> Entry:
    if job.check and cause == "error":
        return gate.record(room, job, Verdict("inconclusive", reason))
    actor = HUB if cause in ("lost", "absent", "refused") else job.member
    return Entry(actor, facts.Dropped(work=job.work, cause=cause, reason=reason), (job.member,))


def _complete(room: Room, job: Job, move: Move) -> Entry:
    if job.check:
        return gate.record(room, job, gate.read_verdict(move))
    legal = legal_moves(room, job)
    problem = "Its reply was empty."
    match move:
        case _ if move.type not in legal:
            problem = f"A {move.type} is not allowed here. Return a {' or a '.join(legal)}."
        case Say() if move.text.strip():
            listener = room.charter.flow.steps[room.floor.on["say"]].speaker
            if move.to in (None, listener, room.charter.members[listener].name):
                said = facts.Said(work=job.work, text=move.text, instruction=move.instruction)
                return Entry(job.member, said)
            problem = f"Only {listener} can speak next, not {move.to}."
        case Completion(blank=False):
            return gate.admit(room, job, job.member, move)
        case Conclude() if not move.completion.blank:
            return gate.admit(room, job, job.member, move.completion)
        case Conclude() if room.passed:
            # It passed as the answer to a question. Now it must pass as the answer to the goal.
            return gate.admit(room, job, room.passed.author, room.passed.content)
        case Conclude():
            problem = "No answer has passed yet. Ask a question, or conclude with an answer."
    return _drop(room, job, "refused", problem)
