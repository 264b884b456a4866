"""What the hub owes a room next.

This looks at the state alone, not at what led to it. So a room that is resumed, or read back after
a crash, goes on exactly as it would have.
"""

from collections.abc import Callable

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Duty, Moved, Offered, Waiting
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import DONE, FAILED
from moothall.protocol.work.board import GOAL
from moothall.rules import budget
from moothall.rules.flow import board, endings, floor, moves, polls
from moothall.rules.gate import approvals, rulings
from moothall.rules.state.room import Room, TaskState, replace


def next_entries(room: Room, now: int) -> list[Entry]:
    if room.until is not None and now >= room.until:
        why = "No reply came in time. Resume the room to be asked again."
        return [budget.end_exhausted("reply_seconds", why)]
    if room.status != "running":
        return []
    if entries := _for_any_task(room, _settle):
        return entries
    if now >= budget.deadline(room):
        why = f"The budget of {room.charter.budget.seconds:g} seconds is spent."
        return [budget.end_exhausted("seconds", why)]
    if (entries := _for_any_task(room, _advance)) or room.active_jobs:
        return entries
    if room.open_questions:
        return [Entry(HUB, Waiting(until=now + int(room.charter.reply_seconds * 1000)))]
    # Whatever is left waits for budget that is not there.
    spent = budget.end_if_overspent(room, checking=False)
    if not spent and budget.turns_left(room) > 0 and "stall" in room.step_of(room.goal).on:
        return _call_for_conclusion(room, room.goal, "The budget is nearly spent.")
    return [spent or budget.end_out_of_turns(room)]


def _for_any_task(room: Room, rule: Callable[[Room, TaskState], list[Entry]]) -> list[Entry]:
    return next(filter(None, (rule(room, task) for task in room.tasks.values())), [])


def _settle(room: Room, task: TaskState) -> list[Entry]:
    """What follows from work that has been done, and costs nothing more."""
    if task.step == DONE:
        return (
            endings.end_room("delivered") if task.name == GOAL else endings.close_task(task, "done")
        )
    if task.name != GOAL:
        parent = room.tasks.get(task.parent)
        if parent is None or not (task.assigner or task.name in parent.awaiting):
            return endings.close_task(task, "cancelled", "The room went on without it.")
    if task.step == FAILED:
        if task.sent_back and not task.reason:
            return endings.fail_task(
                room, task, "rejected", f"The draft of {task.sent_back.step} was rejected."
            )
        return endings.fail_task(room, task, "failed", task.reason)
    if task.poll:
        return polls.count_votes(room, task, task.poll)
    if task.held and (ruling := rulings.rule_on_draft(room, task, task.held)):
        return moves.release(room, task.held, ruling)
    if task.awaiting and room.step_of(task).kind == "split":
        return _join(room, task)
    return []


def _advance(room: Room, task: TaskState) -> list[Entry]:
    """The next piece of work for the task, if it needs one and the budget has it."""
    jobs = room.jobs_of(task)
    if gone := next((job for job in jobs if job.member in room.dismissed), None):
        gone = replace(gone, cause="absent", error="It was removed from the room.")
        return endings.give_up(room, task, gone)
    if stuck := next(filter(endings.is_out_of_tries, jobs), None):
        return endings.give_up(room, task, stuck)
    if task.poll:
        heard = {*task.votes, *(job.member for job in jobs)}
        unasked = [voter for voter in task.poll.voters if voter not in heard]
        return _offer(room, task, unasked[0], "poll") if unasked else []
    if task.held:
        return [] if any(job.duty == "check" for job in jobs) else _hear(room, task)
    for earlier in map(room.closed_tasks.get, task.after):
        if earlier and earlier.status != "done":
            why = f"It needs the task {earlier.name}, which {board.ENDING_VERBS[earlier.status]}."
            return endings.close_task(task, "cancelled", why)
    if jobs or not room.tasks.keys().isdisjoint((*task.after, *task.awaiting)):
        return []
    return _give_floor(room, task)


def _hear(room: Room, task: TaskState) -> list[Entry]:
    check = rulings.next_check(room, task)
    if check is None or (check.kind == "approved" and rulings.needs_quorum(room, task)):
        return [polls.propose_conclusion(room, task)]
    # Checks that need no model cost nothing, so even the last draft is still heard.
    if check.kind == "judged" and (spent := budget.end_if_overspent(room, checking=True)):
        return [spent]
    offer = _offer(room, task, check.validator, "check", check.name)
    return (
        [*offer, approvals.ask_to_approve_answer(room, task, check)] if check.approvers else offer
    )


def _give_floor(room: Room, task: TaskState) -> list[Entry]:
    step = room.step_of(task)
    if endings.is_out_of_attempts(room, task):
        why = f"No draft passed in {room.charter.attempts} attempts."
        return endings.fail_task(room, task, "rejected", why)
    if step.max_visits and task.visits.get(task.step, 0) >= step.max_visits:
        why = f"The step {task.step} has had its {step.max_visits} visits."
        vital = endings.ends_room_on_failure(room, task)
        return (
            [budget.end_exhausted("max_visits", why)]
            if vital
            else endings.close_task(task, "failed", why)
        )
    kept = 0 if task.name == GOAL else budget.reserved_turns(room)
    if budget.turns_left(room) <= kept or budget.end_if_overspent(room, checking=False):
        return []
    if "stall" in step.on and budget.is_nearly_spent(room, step):
        return _call_for_conclusion(room, task, "The budget is nearly spent.")
    if "stall" in step.on and 0 < room.charter.stall <= room.talk.idle:
        return _call_for_conclusion(room, task, "The last messages have added nothing new.")
    if step.kind == "split":
        if len(room.tasks) + len(step.branches) > board.MAX_OPEN_TASKS:
            return endings.fail_task(
                room, task, "failed", f"At most {board.MAX_OPEN_TASKS} tasks can be open."
            )
        return board.split(room, task)
    if task.bidders and task.speaker is None:
        return [polls.open_bidding(task)]
    if (speaker := floor.next_speaker(room, task)) is None:
        return endings.fail_task(
            room, task, "failed", f"Nobody is left to speak at the step {task.step}."
        )
    return _offer(room, task, speaker, step.kind)


def _join(room: Room, task: TaskState) -> list[Entry]:
    step, done = room.step_of(task), polls.rival_results(room, task)
    ended = [room.closed_tasks[name] for name in task.awaiting if name in room.closed_tasks]
    lost, all_ended = [t for t in ended if t.status != "done"], len(ended) == len(task.awaiting)
    if lost and (step.pick == "all" or (all_ended and not done)):
        return endings.follow_error_edge(
            room, task, f"The task {lost[-1].name} failed. {lost[-1].reason}"
        )
    if step.pick == "all":
        onward = Moved(task=task.name, signal="pass", step=step.on["pass"])
        return [Entry(HUB, onward)] if all_ended else []
    if done and (step.pick == "first" or (all_ended and len(done) == 1)):
        return [rulings.hold_draft(room, task, None, done[0])]
    return [polls.compare_drafts(room, task, done)] if all_ended else []


def _call_for_conclusion(room: Room, task: TaskState, why: str) -> list[Entry]:
    step = room.step_of(task).on["stall"]
    return [Entry(HUB, Moved(task=task.name, signal="stall", step=step, reason=why))]


def _offer(
    room: Room, task: TaskState, to: str, duty: Duty, check: str | None = None
) -> list[Entry]:
    offered = Offered(work=room.offer_count + 1, to=to, duty=duty, task=task.name, check=check)
    return [Entry(HUB, offered)]
