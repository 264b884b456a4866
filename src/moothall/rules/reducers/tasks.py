"""The part of the fold that moves tasks through the flow."""

from itertools import takewhile

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.flow import DONE
from moothall.protocol.views.brief import Rejection
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import Decline
from moothall.rules.flow import board
from moothall.rules.gate import authorship, rulings, visibility
from moothall.rules.state.room import Job, PassedDraft, RejectedDraft, Room, TaskState, replace


def after(room: Room, entry: Entry) -> Room:
    match fact := entry.fact:
        case facts.Offered():
            return _offered(room, room.tasks[fact.task], fact)
        case facts.Said():
            return _said(room, room.jobs[fact.work], fact)
        case facts.Moved():
            return _moved(room, room.tasks[fact.task], fact)
        case facts.Assigned():
            return _assigned(room, room.tasks[fact.parent], entry.actor, fact)
        case facts.Closed():
            return _closed(room, room.tasks[fact.task], fact)
        case facts.Polled():
            return _polled(room, room.tasks[fact.task], fact)
        case facts.Voted():
            task = room.tasks[(job := room.jobs[fact.work]).task]
            return room.without_jobs(job).with_task(task, votes={**task.votes, job.member: fact})
        case facts.Decided():
            return _decided(room, room.tasks[fact.task], fact)
        case facts.Drafted():
            return _drafted(room, room.tasks[fact.task], fact)
        case facts.Judged():
            task = room.tasks[(job := room.jobs[fact.work]).task]
            room = room.without_jobs(job).with_task(task, verdicts=(*task.verdicts, fact))
            return _clear(room, room.tasks[task.name])
        case facts.Passed():
            return _passed(room, room.tasks[fact.task], fact)
        case facts.Rejected():
            return _rejected(room, room.tasks[fact.task], fact, entry.audience or ())
    return room


def _offered(room: Room, task: TaskState, fact: facts.Offered) -> Room:
    job, room = Job(fact.work, task.name, fact.to, fact.duty), replace(room, offer_count=fact.work)
    if fact.duty == "check":
        return room.with_job(job, check=rulings.check_named(room, task, fact.check))
    if fact.duty == "poll":
        return room.with_job(job)
    task = _woken(room, task)
    if task.status == "open" and task.after:
        earlier = board.merge_results(board.results_of(room, task.after))
        task = replace(task, prompt=Completion(task.text, earlier.data, earlier.artifacts))
    told = [item for item in task.news if item[0] in (None, fact.to)]
    room = room.with_task(
        task,
        status="running",
        speaker=fact.to,
        prompts={**task.prompts, task.step: task.prompt},
        visits=_visited(task),
        news=tuple(item for item in task.news if item not in told),
    )
    news, replies = "\n".join(text for _, text in told), task.replies.get(fact.to, ())
    return replace(room, turns=room.turns + 1).with_job(job, news=news, replies=replies)


def _visited(task: TaskState) -> dict[str, int]:
    return {**task.visits, task.step: task.visits.get(task.step, 0) + 1}


def _woken(room: Room, task: TaskState) -> TaskState:
    """With the results that it has waited for as its prompt."""
    if results := board.results_of(room, task.awaiting):
        task = replace(task, prompt=board.merge_results(results))
    return replace(task, awaiting=()) if task.awaiting else task


def _said(room: Room, job: Job, fact: facts.Said) -> Room:
    task, talk = room.tasks[job.task], room.talk.after_message(fact.text)
    person = room.charter.members[job.member].person
    return replace(room.without_jobs(job), talk=talk.reset() if person else talk).with_task(
        task,
        step=fact.step,
        speaker=fact.to,
        prompt=Completion(
            fact.text, artifacts=task.result.content.artifacts if task.result else ()
        ),
        instruction=fact.instruction,
        sent_back=None,
        wrote=task.wrote if fact.step == task.step else frozenset(),
    )


def _moved(room: Room, task: TaskState, fact: facts.Moved) -> Room:
    step, benched = room.step_of(task), task.benched
    shared = step.kind == "turn" and len(step.speakers) != 1
    if fact.signal == "error" and shared and task.speaker:
        benched |= {task.speaker}
    # Rivals' results reach nobody except by being picked.
    task = _woken(room, task) if step.pick == "all" else task
    return room.without_jobs(*room.jobs_of(task)).with_task(
        task,
        step=fact.step,
        speaker=fact.to or task.speaker,
        awaiting=fact.awaiting,
        benched=benched,
        visits=_visited(task) if step.kind == "split" and fact.awaiting else task.visits,
        reason=fact.reason,
        news=(*task.news, (None, fact.reason)) if fact.reason else task.news,
        wrote=task.wrote if fact.step == task.step else frozenset(),
    )


def _assigned(room: Room, parent: TaskState, by: str, fact: facts.Assigned) -> Room:
    task = TaskState(
        name=fact.task,
        step=fact.step,
        text=fact.text,
        parent=parent.name,
        bidders=fact.bidders,
        after=fact.after,
        checks=fact.checks,
        private=fact.private,
        speaker=fact.to,
    )
    if by == HUB:
        why = parent.sent_back and parent.sent_back.rejection.feedback
        news = ((None, f"An earlier answer was turned down. {why}"),) if why else ()
        return room.with_task(task, prompt=parent.prompt, instruction=parent.instruction, news=news)
    room = replace(room, talk=room.talk.after_assignment(fact.to, fact.text))
    # The goal itself is handed on with its instruction, since the result may be the answer.
    instruction = room.asked.instruction if fact.text == room.asked.goal else ""
    return room.with_task(task, assigner=by, prompt=Completion(fact.text), instruction=instruction)


def _closed(room: Room, task: TaskState, fact: facts.Closed) -> Room:
    ended = replace(task, status=fact.status, reason=fact.reason, held=None, poll=None)
    room = replace(
        room.without_jobs(*room.jobs_of(task)),
        tasks={name: other for name, other in room.tasks.items() if other is not task},
        closed_tasks={**room.closed_tasks, task.name: ended},
    )
    if not (task.assigner and (parent := room.tasks.get(task.parent))):
        return room
    if fact.status == "done":
        return room.with_task(parent, result=task.result)
    news = (task.assigner, f"The task {task.name} {board.ENDING_VERBS[fact.status]}. {fact.reason}")
    return room.with_task(parent, news=(*parent.news, news))


def _polled(room: Room, task: TaskState, fact: facts.Polled) -> Room:
    charter = room.charter.with_members(fact.newcomers)
    room = replace(room, charter=charter, recruited=room.recruited.union(fact.newcomers))
    return room.without_jobs(*room.jobs_of(task)).with_task(task, poll=fact, votes={})


def _decided(room: Room, task: TaskState, fact: facts.Decided) -> Room:
    assert task.poll is not None
    polled, task = task.poll, replace(task, poll=None, votes={})
    room = room.without_jobs(*room.jobs_of(task))
    match polled.poll.about:
        case "invitation":
            members = room.charter.members
            seated = {h: members[h].model_copy(update={"seated": True}) for h in fact.chosen}
            declined = room.declined | set(polled.voters).difference(fact.chosen)
            room = replace(room, charter=room.charter.with_members(seated), declined=declined)
            return room.with_task(task, news=(*task.news, (task.speaker, fact.summary)))
        case "task":
            return room.with_task(task, speaker=fact.chosen[0])
    return room.with_task(task, backed=bool(fact.chosen))


def _drafted(room: Room, task: TaskState, fact: facts.Drafted) -> Room:
    if fact.work is not None:
        job = room.jobs[fact.work]
        room = (
            room.with_job(job, holder=None, resting=True)
            if fact.message
            else room.without_jobs(job)
        )
        if job.duty == "task" and not room.charter.members[job.member].person:
            task = replace(task, replies={**task.replies, job.member: job.replies})
    elif fact.adopts:
        task = replace(task, wrote=task.wrote | room.closed_tasks[fact.adopts].wrote)
    verdicts = rulings.reusable_verdicts(room, task, fact)
    room = replace(room, draft_count=fact.draft)
    room = room.with_task(task, held=fact, verdicts=verdicts, backed=False, awaiting=())
    return _clear(room, room.tasks[task.name])


def _clear(room: Room, task: TaskState) -> Room:
    """Note it if the asker may now read the held draft."""
    if task.held and visibility.ever_had_policy_checks(room) and rulings.is_cleared(room, task):
        return replace(room, cleared=room.cleared | {task.held.draft})
    return room


def _passed(room: Room, task: TaskState, fact: facts.Passed) -> Room:
    assert task.held is not None
    models = authorship.models_behind(room, task.held)
    here = (task.step, fact.is_message)
    setbacks = tuple(s for s in task.setbacks if (s.step, s.is_message) != here)
    task = replace(task, held=None, setbacks=setbacks)
    if fact.is_message:  # a question on the way to a better draft does not undo the rejection
        return room.with_task(
            task, sent_back=next((s for s in setbacks[-1:] if task.sent_back), None)
        )
    question = rulings.question_for(room, task)
    basis = rulings.basis_of_verdicts(room)
    result = PassedDraft(
        task.name, fact.author, fact.content, question, task.verdicts, basis, models
    )
    return replace(room, talk=room.talk.after_answer(fact.content.text)).with_task(
        task,
        step=room.step_of(task).on["pass"],
        result=result,
        prompt=fact.content,
        instruction=room.asked.instruction,
        sent_back=None,
        replies={},
        wrote=task.wrote if room.step_of(task).on["pass"] == DONE else frozenset(),
    )


def _rejected(room: Room, task: TaskState, fact: facts.Rejected, readers: tuple[str, ...]) -> Room:
    assert task.held is not None
    if isinstance(task.held.message, Decline):  # it stands, but without its reason
        return room.with_task(task, held=None)
    if task.held.adopts is None:
        room = authorship.forget(room, task.held)
    rejection = Rejection(draft=fact.draft, content=task.held.content, feedback=fact.feedback)
    is_message = task.held.message is not None
    setback = RejectedDraft(rejection, task.step, is_message, readers, room.shared.writes)
    target = room.step_of(task).on["reject"]
    # A step further on works from this step's prompt, and an earlier one from its own again.
    earlier = takewhile(task.step.__ne__, task.prompts)
    return room.without_jobs(*room.jobs_of(task)).with_task(
        task,
        step=target,
        held=None,
        prompt=task.prompts[target] if target in earlier else task.prompt,
        setbacks=(*task.setbacks, setback),
        sent_back=setback,
        reason="",
        wrote=task.wrote if target == task.step else frozenset(),
    )
