"""Work out a room's next step: work for a member, a check, or its ending.

This looks at the state alone, and not at what led to it. So a room that is resumed, or read back
after a crash, goes on exactly as it would have.

Each call returns one step, and `rules/decide.py` calls again until there is none. Steps that cost
nothing come before the budget is looked at, so work that has been paid for is never thrown away.
"""

from collections.abc import Callable

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Duty, Moved, Offered, Waiting
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import DONE, FAILED
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.verdicts import MODEL_EVIDENCE
from moothall.rules import budget
from moothall.rules.flow import board, endings, floor, moves, polls
from moothall.rules.gate import approvals, checks, rulings, scores, verdicts
from moothall.rules.state.room import Room, replace
from moothall.rules.state.task import TaskState


def next_entries(room: Room, now: int) -> list[Entry]:
    """Return the entries of the room's next step, or none if it must wait or has ended."""
    if room.until is not None and now >= room.until:
        why = "No reply came in time. Resume the room to be asked again."
        return [budget.end_exhausted("reply_seconds", why)]
    if room.status != "running":
        return []
    if entries := _first_for_any_task(room, _settle):
        return entries
    if now >= budget.deadline(room):
        why = f"The budget of {room.charter.budget.seconds:g} seconds is spent."
        return [budget.end_exhausted("seconds", why)]
    if room.missing_parts:
        return []
    entries = _first_for_any_task(room, _advance)
    if entries or room.active_jobs:
        return entries
    if room.open_questions:
        return [Entry(HUB, Waiting(until=now + int(room.charter.reply_seconds * 1000)))]

    # Nobody is working and nothing is asked, so whatever is left lacks the budget to go on.
    if ending := budget.end_if_overspent(room, checking=False):
        return [ending]
    if budget.turns_left(room) > 0 and "stall" in room.step_of(room.goal).on:
        return _call_for_conclusion(room, room.goal, "The budget is nearly spent.")
    return [budget.end_out_of_turns(room)]


def _first_for_any_task(room: Room, rule: Callable[[Room, TaskState], list[Entry]]) -> list[Entry]:
    for task in room.tasks.values():
        if entries := rule(room, task):
            return entries
    return []


def _settle(room: Room, task: TaskState) -> list[Entry]:
    """Return what follows from work that has been done, and costs nothing more."""
    if task.step == DONE:
        if task.name == GOAL:
            return endings.end_room("delivered")
        return endings.close_task(task, "done")
    if task.name != GOAL:
        parent = room.tasks.get(task.parent)
        if parent is None or not (task.assigner or task.name in parent.awaiting):
            return endings.close_task(task, "cancelled", "The room went on without it.")
    if task.step == FAILED:
        if task.last_rejection and not task.reason:
            why = f"The draft of {task.last_rejection.step} was rejected."
            return endings.fail_task(room, task, "rejected", why)
        return endings.fail_task(room, task, "failed", task.reason)
    if task.poll:
        return polls.count_votes(room, task, task.poll)
    if task.pending_draft:
        if too_low := scores.find_shortfall(room, task):
            return [rulings.reject(room, task, too_low), *endings.end_room("rejected", too_low)]
        ruling = rulings.rule_on_draft(room, task, task.pending_draft)
        if ruling:
            return moves.release_message(room, task.pending_draft, ruling)
        job = checks.first_check_job(room, task)
        if job and job.early_verdict and job.member not in room.dismissed:
            return [verdicts.count_verdict(room, job, job.early_verdict)]
    if task.awaiting and room.step_of(task).kind == "split":
        return _join_branches(room, task)
    return []


def _advance(room: Room, task: TaskState) -> list[Entry]:
    """Offer the task's next job, if it needs one and the budget allows it."""
    jobs = room.jobs_of(task)
    for job in jobs:
        if job.member in room.dismissed:
            removed = replace(job, cause="absent", error="It was removed from the room.")
            return endings.give_up(room, task, removed)
    for job in jobs:
        if endings.is_out_of_tries(job) and not job.awaits_earlier_checks:
            return endings.give_up(room, task, job)

    if task.poll:
        asked = {*task.votes, *(job.member for job in jobs)}
        unasked = [voter for voter in task.poll.voters if voter not in asked]
        return [_offer(room, task, unasked[0], "poll")] if unasked else []
    if task.pending_draft:
        return [] if checks.first_check_job(room, task) else _offer_next_checks(room, task)
    for earlier in map(room.closed_tasks.get, task.after):
        if earlier and earlier.status != "done":
            why = f"It needs the task {earlier.name}, which {board.ENDING_VERBS[earlier.status]}."
            return endings.close_task(task, "cancelled", why)
    if jobs or any(name in room.tasks for name in (*task.after, *task.awaiting)):
        return []
    return _start_step(room, task)


def _offer_next_checks(room: Room, task: TaskState) -> list[Entry]:
    """Offer the pending draft's next checks. A quorum is sought before people are asked."""
    check = checks.next_check(room, task)
    if check is None or (check.kind == "approved" and checks.needs_quorum(room, task)):
        return [polls.propose_conclusion(room, task)]
    # Checks that need no model cost nothing, so they run even on a spent budget.
    needs_model = check.kind in MODEL_EVIDENCE
    ending = budget.end_if_overspent(room, checking=True) if needs_model else None
    if ending:
        return [ending]
    offers = [
        Entry(
            HUB,
            Offered(work=work, to=each.validator, duty="check", task=task.name, check=each.name),
        )
        for work, each in enumerate(checks.checks_to_run_at_once(room, task), room.offer_count + 1)
    ]
    if check.approvers:
        return [*offers, approvals.ask_to_approve_answer(room, task, check)]
    return offers


def _start_step(room: Room, task: TaskState) -> list[Entry]:
    """Start the task's step, unless a limit stops it: give a member the floor, or split."""
    step = room.step_of(task)
    if endings.is_out_of_attempts(room, task):
        why = f"No draft passed in {room.charter.attempts} attempts."
        return endings.fail_task(room, task, "rejected", why)
    if step.max_visits and task.visits.get(task.step, 0) >= step.max_visits:
        why = f"The step {task.step} has had its {step.max_visits} visits."
        if endings.ends_room_on_failure(room, task):
            return [budget.end_exhausted("max_visits", why)]
        return endings.close_task(task, "failed", why)
    reserved = 0 if task.name == GOAL else budget.reserved_turns(room)
    if budget.turns_left(room) <= reserved or budget.end_if_overspent(room, checking=False):
        return []
    if "stall" in step.on and budget.is_nearly_spent(room, step):
        return _call_for_conclusion(room, task, "The budget is nearly spent.")
    if "stall" in step.on and 0 < room.charter.stall <= room.stalls.idle:
        return _call_for_conclusion(room, task, "The last messages have added nothing new.")

    if step.kind == "split":
        if len(room.tasks) + len(step.branches) > board.MAX_OPEN_TASKS:
            why = f"At most {board.MAX_OPEN_TASKS} tasks can be open."
            return endings.fail_task(room, task, "failed", why)
        return board.split(room, task)
    if task.bidders and task.speaker is None:
        return [polls.open_bidding(task)]
    speaker = floor.next_speaker(room, task)
    if speaker is None:
        why = f"Nobody is left to speak at the step {task.step}."
        return endings.fail_task(room, task, "failed", why)
    return [_offer(room, task, speaker, step.kind)]


def _join_branches(room: Room, task: TaskState) -> list[Entry]:
    """Go on from a split once enough of its branches have ended for its `pick`."""
    step = room.step_of(task)
    results = polls.rival_results(room, task)
    ended = [room.closed_tasks[name] for name in task.awaiting if name in room.closed_tasks]
    failed = [branch for branch in ended if branch.status != "done"]
    all_ended = len(ended) == len(task.awaiting)
    if failed and (step.pick == "all" or (all_ended and not results)):
        why = f"The task {failed[-1].name} failed. {failed[-1].reason}"
        return endings.follow_error_edge(room, task, why)
    if step.pick == "all":
        onward = Moved(task=task.name, signal="pass", step=step.on["pass"])
        return [Entry(HUB, onward)] if all_ended else []
    if results and (step.pick == "first" or (all_ended and len(results) == 1)):
        return [rulings.hold_draft(room, task, None, results[0])]
    return [polls.compare_drafts(room, task, results)] if all_ended else []


def _call_for_conclusion(room: Room, task: TaskState, why: str) -> list[Entry]:
    step = room.step_of(task).on["stall"]
    return [Entry(HUB, Moved(task=task.name, signal="stall", step=step, reason=why))]


def _offer(room: Room, task: TaskState, to: str, duty: Duty) -> Entry:
    offered = Offered(work=room.offer_count + 1, to=to, duty=duty, task=task.name)
    return Entry(HUB, offered)
