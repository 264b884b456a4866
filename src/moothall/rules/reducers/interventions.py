"""Apply what people do in a room: reply, approve, pause, guide, and remove or replace members."""

from moothall.protocol.log.facts import Replied
from moothall.protocol.log.oversight import Dismissed, Guided, Paused, Replaced, Ruled
from moothall.protocol.views.brief import QuestionReply
from moothall.rules.gate.approvals import refusal_text
from moothall.rules.state.room import Job, Pause, Room, replace

_MAX_GUIDANCE = 10


def replied(room: Room, fact: Replied) -> Room:
    """Hand the reply to the job that asked, and put that job back on offer."""
    job = room.jobs[fact.work]
    assert job.question is not None
    reply = QuestionReply(key=job.question.key, reply=fact.text, once=job.question.once)
    replies = (*job.replies, reply)
    room = room.with_job(job, suspended=False, question=None, replies=replies)
    asked = room.asked.model_copy(update={"metadata": room.asked.metadata | fact.metadata})
    return _run_again(replace(room, asked=asked, stalls=room.stalls.reset()))


def ruled(room: Room, fact: Ruled, actor: str) -> Room:
    """Count one approval. Note the outcome once enough people agree, or one refuses."""
    job = room.jobs[fact.work]
    assert job.question is not None
    assert job.question.approvers is not None
    person = actor.removeprefix("@")
    approved_by = (*job.approved_by, person)
    if fact.approves and len(approved_by) < job.question.approvers.people:
        return room.with_job(job, approved_by=approved_by)
    outcome = None if fact.approves else refusal_text(person, fact)
    outcomes = {**job.approval_outcomes, job.question.key: outcome}
    return room.with_job(job, approved_by=(), approval_outcomes=outcomes)


def paused(room: Room, fact: Paused, actor: str) -> Room:
    pause = Pause(actor.removeprefix("@"), fact)
    return replace(room.without_leases(), status="waiting", until=None, pause=pause)


def guided(room: Room, fact: Guided) -> Room:
    return replace(room, guidance=(*room.guidance, fact)[-_MAX_GUIDANCE:])


def dismissed(room: Room, fact: Dismissed) -> Room:
    return _run_again(replace(room, dismissed=room.dismissed | {fact.member}))


def replaced(room: Room, fact: Replaced) -> Room:
    """Seat the successor under the same handle, with none of its predecessor's history."""
    handle = fact.member
    checks = tuple(
        check.model_copy(update={"kind": fact.evidence_kind})
        if check.validator == handle and not check.terms
        else check
        for check in room.charter.checks
    )
    charter = room.charter.with_members({handle: fact.successor})
    predecessor = room.charter.members[handle].address
    room = replace(
        room,
        charter=charter.model_copy(update={"checks": checks}),
        dismissed=room.dismissed - {handle},
        former_agents=room.former_agents | {predecessor} if predecessor else room.former_agents,
    )
    checks_by_name = {check.name: check for check in checks}
    for job in room.jobs.values():
        if job.member == handle:
            check = checks_by_name.get(job.check.name, job.check) if job.check else None
            fresh = Job(job.number, job.task, handle, job.duty, check, job.news, fence=job.fence)
            room = room.with_job(fresh)
    for task in room.tasks.values():
        room = room.with_task(
            task,
            failed_speakers=task.failed_speakers - {handle},
            rejections=tuple(each for each in task.rejections if handle not in each.readers),
        )
    return _run_again(room)


def _run_again(room: Room) -> Room:
    """End a wait for a reply, since the question may be gone. The rules wait again if it is not.

    A child room stays as it is: it goes on only when the work above it does.
    """
    if room.status != "waiting" or room.pause or room.charter.parent:
        return room
    return replace(room, status="running", until=None)
