"""From a command to entries for the log, or to a refusal."""

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.team import policy
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Charter
from moothall.protocol.work.spending import Call
from moothall.protocol.work.tool_uses import Observation, ToolIntent
from moothall.protocol.work.verdicts import Verdict
from moothall.rules import budget, commands
from moothall.rules.deciders import calls, hosting, interventions
from moothall.rules.flow import moves
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.flow.progress import next_entries
from moothall.rules.fold import apply
from moothall.rules.gate import approvals, rulings
from moothall.rules.state.room import Job, Room


def decide(room: Room | None, command: commands.Command, now: int) -> list[Entry]:
    """What the command records, followed by all that the hub then owes the room."""
    return [entry for entry, _ in decide_with_states(room, command, now)]


def decide_with_states(
    room: Room | None, command: commands.Command, now: int
) -> list[tuple[Entry, Room]]:
    """The same, each with the state that it leads to."""
    steps: list[tuple[Entry, Room]] = []
    following = _obey(room, command, now)
    if not (following or isinstance(command, commands.Tick)):
        return []
    while True:
        for entry in following:
            after = apply(room, entry, now)
            if room and after.in_flight and (charges := calls.charge_cut_off(room, after)):
                for charge in charges:
                    steps.append((charge, room := apply(room, charge, now)))
                after = apply(room, entry, now)
            steps.append((entry, room := after))
        if not (room and (following := next_entries(room, now))):
            return steps


def _obey(room: Room | None, command: commands.Command, now: int) -> list[Entry]:
    if isinstance(command, commands.Open):
        return _open(room, command)
    if room is None:
        raise Refusal("unknown", "There is no such room.")
    if isinstance(command, commands.Erase):
        return interventions.erase(room, command)
    if room.erased:
        if isinstance(command, commands.Tick | commands.StopOrphan | commands.ChargeForChild):
            return []
        raise Refusal("stale", "The room has been erased. Start a new one.")
    match command:
        case commands.Resume():
            return _resume(room, command)
        case commands.ClaimHosting():
            return hosting.claim(room, command)
        case commands.Reply():
            return _reply(room, command, now)
        case commands.Cancel():
            return _cancel(room, command)
        case commands.Intervene():
            return interventions.intervene(room, command)
        case commands.Approve():
            return approvals.approve(room, command)
        case commands.Exhaust():
            return [budget.end_exhausted(command.limit, command.reason)] * (
                room.status == "running"
            )
        case commands.Tick():
            return []
        case commands.StopOrphan():
            return _orphan(room, command)
        case commands.ChargeForChild():
            return _charge(room, command)
        case commands.TakeLease():
            job = _open_job(room, command.work)
            task = room.tasks[job.task]
            files = task.prompt.artifacts if task.private and job.duty != "poll" else ()
            leased = facts.Leased(
                work=job.work, fence=job.fence + 1, holder=command.holder, files=files
            )
            return [Entry(job.member, leased, (job.member,))]
        case commands.AbandonWork():
            reason = f"It was offline for {room.charter.patience:g} seconds. Start it, then resume."
            job = _open_job(room, command.work, or_held=bool(command.reason))
            return [_drop(room, job, "absent", command.reason or reason)]
        case commands.AnnounceCall():
            return calls.announce(room, require_lease(room, command), command.call)
        case commands.ReportCall():
            return _report(room, require_lease(room, command), command.call)
        case commands.RecordStep():
            return _note(room, require_seated_lease(room, command), command.step)
        case commands.CompleteWork():
            return _complete(room, require_lease(room, command), command)
        case commands.DropWork():
            return [_drop(room, require_lease(room, command), command.cause, command.reason)]
        case commands.WriteState():
            member = require_seated_lease(room, command).member
            is_new = room.shared.is_new(command.write, command.expected)
            return [Entry(member, command.write)] * is_new
        case commands.RecordSearch():
            member = require_seated_lease(room, command).member
            return [Entry(member, command.search, (member,))]
        case commands.SpawnChild():
            job = require_seated_lease(room, command)
            limits = budget.child_budget(room, job, command.child, command.wanted, command.share)
            spawned = facts.Spawned(work=job.work, room=command.child, budget=limits)
            return [Entry(job.member, spawned)]


def require_lease(room: Room, lease: commands.LeaseCommand) -> Job:
    job = room.jobs.get(lease.work)
    if room.status != "running":
        raise Refusal("stale", f"The room is {room.status}, so it takes no more work.")
    if job is None or (job.fence, job.holder) != (lease.fence, lease.holder):
        raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
    return job


def require_seated_lease(room: Room, lease: commands.LeaseCommand) -> Job:
    job = require_lease(room, lease)
    if not room.charter.members[job.member].seated:
        raise Refusal("forbidden", "You are only invited so far. Accept or decline first.")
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
        Entry(asker, facts.Opened(charter=charter, request=command.request, host=command.host), ()),
        *([Entry(asker, command.recalled)] if command.recalled else []),
        *(Entry(asker, given, sworn if given.hidden else None) for given in command.inputs),
        Entry(asker, command.asked),
    ]


def _resume(room: Room, command: commands.Resume) -> list[Entry]:
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is {room.status}, which is final. Start a new one.")
    has_stopped = room.pause or room.status not in ("running", "waiting")
    if has_stopped and command.since not in (None, room.since or room.opened):
        return []
    if room.pause and room.pause.by != command.by and not command.overrules:
        raise Refusal(
            "forbidden", f"{room.pause.by} has paused the room. Ask an admin to resume it."
        )
    old, new = room.charter, command.charter or room.charter
    changed = new.source != old.source
    if changed and not command.force:
        raise Refusal(
            "conflict",
            f"The team {old.team} has changed since this room began. Restore it, or go on under "
            "the changed team with --force (in Python, force=True).",
        )
    alive = set() if command.gone is None else hosting.asker_processes(room) - command.gone
    if changed and alive:
        raise Refusal(
            "conflict", "The room's process is still running the old team. Stop that one first."
        )
    limits = command.budget or (new if changed else old).budget
    charter = _succeeding(room, new) if changed else command.amended
    if alive and room.status == "running" and (limits, charter) == (old.budget, None):
        return []
    kept = tuple(sorted(alive))
    resumed = facts.Resumed(budget=limits, charter=charter, origin=new.origin, kept=kept)
    return [Entry(f"@{command.by}", resumed, ())]


def _succeeding(room: Room, new: Charter) -> Charter:
    """The changed team, with those who have spoken as they were, or a receipt would miscredit."""
    old = room.charter
    authors = {handle: member for handle, member in old.members.items() if member.speaks}

    def identities(charter: Charter) -> dict[str, object]:
        kept = {h: m for h, m in charter.members.items() if m.speaks and h not in room.recruited}
        return {h: (m.name, m.agent, m.part, m.owner, m.person) for h, m in kept.items()}

    def moves(charter: Charter) -> object:
        return charter.flow.model_dump(exclude={"steps": {"__all__": {"instruction"}}})

    clash = any(h in room.recruited or m.agent in room.recruited for h, m in new.members.items())
    same = (moves(new), identities(new), new.task_validator)
    if clash or same != (moves(old), identities(old), old.task_validator):
        raise Refusal("conflict", "A room cannot change its flow or its authors. Start a new one.")
    return new.with_members(authors).model_copy(update={"parent": old.parent})


def _reply(room: Room, command: commands.Reply, now: int) -> list[Entry]:
    interventions.require_no_probe(room)
    asked = next((q for q in room.open_questions if q.question == command.question), None)
    if asked is None and 0 < command.question <= room.question_count:
        return []  # sent again
    if room.status not in ("running", "waiting") or (room.until or now) < now:
        state = "gave up waiting" if room.status == "waiting" else f"is {room.status}"
        remedy = "Start a new one" if room.status in FINAL_ENDINGS else "Resume it, and reply again"
        raise Refusal("stale", f"The room {state}. {remedy}.")
    if asked is None:
        raise Refusal("unknown", "The room has no such question to reply to.")
    if room.pause:
        raise Refusal("stale", "The room is paused. Reply once it has been resumed.")
    if asked.approvers:
        what, remedy = f"needs {asked.approvers}", "They use `moothall approve`."
        raise Refusal("forbidden", policy.refusal_message("approvals", what, remedy))
    if not command.text.strip():
        raise Refusal("invalid", "The reply is empty. Write one.")
    job = room.jobs[asked.work]
    replied = facts.Replied(
        work=job.work, question=asked.question, text=command.text, metadata=command.metadata
    )
    return [Entry(f"@{command.by}", replied, moves.question_audience(room, job))]


def _cancel(room: Room, command: commands.Cancel) -> list[Entry]:
    if room.status == "cancelled":
        return []
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is already {room.status}, so there is nothing to cancel.")
    ended = facts.Ended(status="cancelled", reason=f"Cancelled by {command.by}.")
    return [Entry(f"@{command.by}", ended)]


def _orphan(room: Room, command: commands.StopOrphan) -> list[Entry]:
    if command.for_good and room.status not in FINAL_ENDINGS:
        ended = facts.Ended(status="cancelled", reason="The work that it served has ended.")
    elif room.status == "running":
        ended = facts.Ended(status="failed", reason="Its parent room has stopped. Resume that one.")
    else:
        return []
    return [Entry(HUB, ended)]


def _charge(room: Room, command: commands.ChargeForChild) -> list[Entry]:
    child = room.children[command.child]
    before, now = child.tally, command.tally
    outdated = now.turns < before.turns or now.usage.tokens < before.usage.tokens
    if room.status != "running" or outdated or (now, command.running) == (before, child.running):
        return []
    entries = [Entry(HUB, facts.Charged(room=command.child, tally=now, running=command.running))]
    # Turns are not reserved, so child rooms that run at once can reach the limit together.
    if now.turns - before.turns > budget.turns_left(room):
        entries.append(budget.end_out_of_turns(room))
    elif now.usage != before.usage and (spent := budget.end_if_overspent(room, checking=True)):
        entries.append(spent)
    return entries


def _open_job(room: Room, work: int, *, or_held: bool = False) -> Job:
    job = next((job for job in room.active_jobs if job.work == work), None)
    if room.status != "running" or job is None or (job.holder and not or_held):
        raise Refusal("stale", f"Work {work} is not on offer.")
    return job


def _report(room: Room, job: Job, call: Call) -> list[Entry]:
    if calls.is_charged(job, call):
        return []
    called = facts.Called(work=job.work, call=call, spent_on=calls.purpose_of(job, call))
    entries = [Entry(job.member, called, (job.member,))]
    # The call that crosses a limit may finish its work. One that starts beyond it ends the room.
    if spent := budget.end_if_overspent(room, checking=job.duty == "check"):
        entries.append(spent)
    elif why := room.charter.permits.model_refusal(call.model):
        entries.append(_drop(room, job, "setup", why))
    return entries


def _note(room: Room, job: Job, step: facts.Thought | ToolIntent | Observation) -> list[Entry]:
    """A use that has its outcome is over, so whatever is sent about it again changes nothing."""
    if isinstance(step, facts.Thought):
        return [Entry(job.member, step, (job.member,))] * (step.key not in job.thoughts)
    use = job.uses.get(step.key)
    if use and (
        use.observation or (isinstance(step, ToolIntent) and step.tries <= use.intent.tries)
    ):
        return []
    if isinstance(step, ToolIntent):
        return approvals.decide_tool_use(room, job, step)
    if use is None:
        raise Refusal("invalid", "No intent has that key. Record it with `act` first.")
    observed = facts.Observed(work=job.work, observation=step)
    return [Entry(job.member, observed, rulings.tool_audience(room, job))]


def _drop(room: Room, job: Job, cause: facts.DropCause, reason: str) -> Entry:
    if job.check and cause == "error":
        return rulings.record_verdict(room, job, Verdict("inconclusive", reason))
    actor = HUB if cause in ("lost", "absent", "refused") else job.member
    return Entry(actor, facts.Dropped(work=job.work, cause=cause, reason=reason), (job.member,))


def _complete(room: Room, job: Job, command: commands.CompleteWork) -> list[Entry]:
    try:
        entries = moves.decide_move(room, job, command.move, command.found)
    except IllegalMove as why:
        return [_drop(room, job, "refused", str(why))]
    if command.authorship and job.is_authoring:
        disclosed = facts.Disclosed(work=job.work, authorship=command.authorship)
        entries.insert(0, Entry(job.member, disclosed, (job.member,)))
    return entries
