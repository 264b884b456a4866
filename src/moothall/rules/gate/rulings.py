"""Hold a draft at the gate, and pass or reject it once its verdicts are in."""

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Drafted, Judged, Passed, Rejected
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import OUTPUT_CHECK
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import MessageMove
from moothall.rules.gate import checks, visibility
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import PassedDraft, RejectedDraft, TaskState

HIDDEN_FEEDBACK = "A hidden check rejected the draft. Its details are withheld."


def hold_draft(
    room: Room, task: TaskState, job: Job | None, what: Completion | PassedDraft | MessageMove
) -> Entry:
    """Return the entry that puts a draft at the gate, seen only by its makers and its validators.

    `what` is new content, another task's result that is put forward, or a message to be checked.
    `job` is None when the hub itself has picked the draft from among rivals.
    """
    actor = job.member if job else HUB
    adopted = what if isinstance(what, PassedDraft) else None
    message = what if isinstance(what, MessageMove) else None
    match what:
        case Completion():
            content = what
        case PassedDraft():
            content = what.content
        case _:
            content = Completion(f"{what.text}\n{getattr(what, 'instruction', '')}".strip())
    draft = Drafted(
        work=job.number if job else None,
        task=task.name,
        draft=room.draft_count + 1,
        author=adopted.author if adopted else actor,
        content=content,
        adopts=adopted.task if adopted else None,
        message=message,
    )
    due = checks.checks_for(room, task, draft.author, message)
    audience = {actor, draft.author, *(check.validator for check in due)} - {HUB}
    return Entry(actor, draft, tuple(sorted(audience)))


def rule_on_draft(room: Room, task: TaskState, draft: Drafted) -> Entry | None:
    """Pass or reject the pending draft. Return None while a verdict or a quorum is outstanding."""
    if repeated := _find_repeated(room, task, draft):
        number = repeated.rejection.draft
        # Another speaker's feedback is not for this author to read.
        why = repeated.rejection.feedback if draft.author in repeated.readers else ""
        return reject(room, task, f"This repeats draft {number}. {why}".strip(), repeats=number)
    if unmet := _find_unmet_requirement(room, task, draft):
        return reject(room, task, unmet, unmet=True)

    if check := checks.next_check(room, task):
        verdict = next((each for each in task.verdicts if each.outcome == "reject"), None)
        if verdict is None:
            return None
        return reject(room, task, HIDDEN_FEEDBACK if check.hidden else _feedback(verdict))
    if checks.needs_quorum(room, task):
        return None
    passed = Passed(
        task=task.name,
        draft=draft.draft,
        author=draft.author,
        content=draft.content,
        is_message=draft.message is not None,
    )
    return Entry(HUB, passed, (draft.author,) if task.private else None)


def reject(
    room: Room, task: TaskState, feedback: str, *, repeats: int | None = None, unmet: bool = False
) -> Entry:
    """Return the entry that rejects the pending draft, for its makers and whoever is to mend it."""
    draft = task.pending_draft
    assert draft is not None
    target = room.step_of(task).on["reject"]
    next_step = room.charter.flow.steps.get(target) if target != task.step else None
    readers = {draft.author, task.speaker or HUB, *(next_step.speakers if next_step else ())}
    if not checks.is_cleared(room, task):
        readers -= visibility.askers_members(room)
        if next_step and visibility.asker_takes_part(room):  # the feedback may quote the draft
            feedback = "The hub's policy has not passed the draft."
    rejected = Rejected(
        task=task.name, draft=draft.draft, feedback=feedback, repeats=repeats, unmet=unmet
    )
    return Entry(HUB, rejected, tuple(sorted(readers - {HUB})))


def _find_repeated(room: Room, task: TaskState, draft: Drafted) -> RejectedDraft | None:
    """Return the rejected draft that this one repeats, at the same step and in the same state."""
    place = (task.step, draft.message is not None, room.shared.writes)
    for earlier in task.rejections:
        same_place = (earlier.step, earlier.is_message, earlier.state_writes) == place
        if same_place and earlier.rejection.content.digest == draft.content.digest:
            return earlier
    return None


def _find_unmet_requirement(room: Room, task: TaskState, draft: Drafted) -> str | None:
    """Return why the draft is rejected before any check has run, if it is."""
    if draft.message is not None:
        return None
    required = room.step_of(task).requires
    saved = {artifact.name for artifact in draft.content.artifacts if artifact.size}
    for name in required.artifacts:
        if name not in saved:
            return f"This step must save the file {name}, and the draft comes without it."
    for key in required.keys:
        if key not in task.keys_written or key not in room.shared.values:
            return f"This step must set the key {key} in the room's state, and has not."
    if checks.delivers(room, task) and room.charter.checks_answers:
        due = checks.checks_for(room, task, draft.author)
        if all(check.name == OUTPUT_CHECK for check in due):
            return "Only its own author could approve this draft. Have an agent write the answer."
    return None


def _feedback(verdict: Judged) -> str:
    reason = verdict.reason or f"The check {verdict.check} rejected the draft."
    suggestion = f"Suggestion: {verdict.suggestion}" if verdict.suggestion else ""
    return "\n".join(part for part in (reason, verdict.evidence, suggestion) if part)
