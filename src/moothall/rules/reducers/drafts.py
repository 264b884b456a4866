"""Apply the facts of the gate: a draft arrives, is judged, and passes or is rejected."""

from itertools import takewhile

from moothall.protocol.log import facts
from moothall.protocol.team.flow import DONE
from moothall.protocol.views.brief import Rejection
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.moves import Decline
from moothall.rules.gate import authorship, checks, verdicts, visibility
from moothall.rules.state.room import Job, Room, replace
from moothall.rules.state.task import PassedDraft, RejectedDraft, TaskState


def add_authorship(room: Room, job: Job, more: Authorship) -> Room:
    """Note which models an author has used, and what they did not see."""
    if not job.is_authoring:
        return room
    key = (job.task, job.member)
    known = room.authorship.get(key, Authorship())
    return replace(room, authorship={**room.authorship, key: known + more})


def drafted(room: Room, fact: facts.Drafted) -> Room:
    """Put the draft at the gate. Its job is over, unless the draft is a message, yet to be sent."""
    task = room.tasks[fact.task]
    if fact.work is not None:
        job = room.jobs[fact.work]
        if fact.message:
            room = room.with_job(job, holder=None, suspended=True)
        else:
            room = room.without_jobs(job)
        if job.duty == "task" and not room.charter.members[job.member].person:
            task = replace(task, replies={**task.replies, job.member: job.replies})
    elif fact.adopts:
        picked = room.closed_tasks[fact.adopts]
        task = replace(task, keys_written=task.keys_written | picked.keys_written)
    room = replace(room, draft_count=fact.draft).with_task(
        task,
        pending_draft=fact,
        verdicts=verdicts.reusable_verdicts(room, task, fact),
        has_quorum=False,
        awaiting=(),
    )
    return _note_if_cleared(room, room.tasks[task.name])


def judged(room: Room, fact: facts.Judged) -> Room:
    """Add a conclusive verdict, or an abstention, to the pending draft."""
    job = room.jobs[fact.work]
    task = room.tasks[job.task]
    room = room.without_jobs(job).with_task(task, verdicts=(*task.verdicts, fact))
    if following := checks.first_check_job(room, task):
        # A validator that was away before its turn may be back by now.
        cause = None if following.cause == "absent" else following.cause
        room = room.with_job(following, awaits_earlier_checks=False, cause=cause)
    return _note_if_cleared(room, room.tasks[task.name])


def examined(room: Room, fact: facts.Examined) -> Room:
    job = room.jobs[fact.verdict.work]
    return room.with_job(job, holder=None, awaits_earlier_checks=True, early_verdict=fact.verdict)


def passed(room: Room, fact: facts.Passed) -> Room:
    """Make the draft its task's result, and follow the step's `pass` edge."""
    task = room.tasks[fact.task]
    draft = task.pending_draft
    assert draft is not None
    place = (task.step, fact.is_message)
    rejections = tuple(each for each in task.rejections if (each.step, each.is_message) != place)
    task = replace(task, pending_draft=None, rejections=rejections)
    if fact.is_message:
        # A question on the way to a better draft does not undo the rejection of the earlier one.
        last_rejection = rejections[-1] if rejections and task.last_rejection else None
        return room.with_task(task, last_rejection=last_rejection)

    result = PassedDraft(
        task=task.name,
        author=fact.author,
        content=fact.content,
        question=checks.question_for(room, task),
        verdicts=task.verdicts,
        basis=verdicts.basis_of_verdicts(room),
        models=authorship.models_behind(room, draft),
    )
    next_step = room.step_of(task).on["pass"]
    return replace(room, stalls=room.stalls.after_answer(fact.content.text)).with_task(
        task,
        step=next_step,
        result=result,
        prompt=fact.content,
        instruction=room.asked.instruction,
        last_rejection=None,
        replies={},
        keys_written=task.keys_written if next_step == DONE else frozenset(),
    )


def rejected(room: Room, fact: facts.Rejected, readers: tuple[str, ...]) -> Room:
    """Count the rejection, and follow the step's `reject` edge."""
    task = room.tasks[fact.task]
    draft = task.pending_draft
    assert draft is not None
    if isinstance(draft.message, Decline):  # the member still declines, but without its reason
        return room.with_task(task, pending_draft=None)
    if draft.adopts is None:
        room = _forget_authorship(room, draft)

    rejection = RejectedDraft(
        rejection=Rejection(draft=fact.draft, content=draft.content, feedback=fact.feedback),
        step=task.step,
        is_message=draft.message is not None,
        readers=readers,
        state_writes=room.shared.writes,
    )
    next_step = room.step_of(task).on["reject"]
    # An earlier step gets its own prompt again. A later one works from this step's prompt.
    earlier_steps = takewhile(lambda step: step != task.step, task.prompts)
    return room.without_jobs(*room.jobs_of(task)).with_task(
        task,
        step=next_step,
        pending_draft=None,
        prompt=task.prompts[next_step] if next_step in earlier_steps else task.prompt,
        rejections=(*task.rejections, rejection),
        last_rejection=rejection,
        reason="",
        keys_written=task.keys_written if next_step == task.step else frozenset(),
    )


def _note_if_cleared(room: Room, task: TaskState) -> Room:
    """Under a policy, note the pending draft once the asker may read it."""
    draft = task.pending_draft
    if draft and visibility.ever_had_policy_checks(room) and checks.is_cleared(room, task):
        return replace(room, cleared_drafts=room.cleared_drafts | {draft.draft})
    return room


def _forget_authorship(room: Room, draft: facts.Drafted) -> Room:
    # The next draft may come from another model, which may read more.
    gone = authorship.key_of(draft)
    remaining = {key: known for key, known in room.authorship.items() if key != gone}
    return replace(room, authorship=remaining)
