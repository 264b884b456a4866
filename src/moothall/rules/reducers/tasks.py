"""Apply the facts that move tasks through the flow: offers, messages, assignments and polls."""

from moothall.protocol.log import facts
from moothall.protocol.team.cards import HUB
from moothall.protocol.work.content import Completion
from moothall.rules.flow import board
from moothall.rules.gate import checks
from moothall.rules.state.room import Job, Room, replace
from moothall.rules.state.task import TaskState


def offered(room: Room, fact: facts.Offered) -> Room:
    """Add the job. An author's job also uses up a turn, and collects the news for its member."""
    task = room.tasks[fact.task]
    job = Job(fact.work, task.name, fact.to, fact.duty)
    room = replace(room, offer_count=fact.work)
    if fact.duty == "check":
        return room.with_job(job, check=checks.check_named(room, task, fact.check))
    if fact.duty == "poll":
        return room.with_job(job)

    task = _stop_waiting(room, task)
    if task.status == "open" and task.after:
        earlier = board.merge_results(room, board.results_of(room, task.after))
        task = replace(task, prompt=Completion(task.text, earlier.data, earlier.artifacts))
    delivered = [(member, text) for member, text in task.news if member in (None, fact.to)]
    room = room.with_task(
        task,
        status="running",
        speaker=fact.to,
        prompts={**task.prompts, task.step: task.prompt},
        visits=_with_visit(task),
        news=tuple(item for item in task.news if item not in delivered),
    )
    return replace(room, turns=room.turns + 1).with_job(
        job,
        news="\n".join(text for _, text in delivered),
        replies=task.replies.get(fact.to, ()),
    )


def said(room: Room, fact: facts.Said) -> Room:
    """Pass the floor on, with the message as the next speaker's prompt."""
    job = room.jobs[fact.work]
    task = room.tasks[job.task]
    stalls = room.stalls.after_message(fact.text)
    if room.charter.members[job.member].person:
        stalls = stalls.reset()
    files = task.result.content.artifacts if task.result else ()
    return replace(room.without_jobs(job), stalls=stalls).with_task(
        task,
        step=fact.step,
        speaker=fact.to,
        prompt=Completion(fact.text, artifacts=files),
        instruction=fact.instruction,
        last_rejection=None,
        keys_written=task.keys_written if fact.step == task.step else frozenset(),
    )


def moved(room: Room, fact: facts.Moved) -> Room:
    """Put the task at another step, or make it wait for other tasks."""
    task = room.tasks[fact.task]
    step = room.step_of(task)
    failed_speakers = task.failed_speakers
    others_can_speak = step.kind == "turn" and len(step.speakers) != 1
    if fact.signal == "error" and others_can_speak and task.speaker:
        failed_speakers |= {task.speaker}
    if step.pick == "all":  # rivals' results reach nobody except by being picked
        task = _stop_waiting(room, task)
    return room.without_jobs(*room.jobs_of(task)).with_task(
        task,
        step=fact.step,
        speaker=fact.to or task.speaker,
        awaiting=fact.awaiting,
        failed_speakers=failed_speakers,
        visits=_with_visit(task) if step.kind == "split" and fact.awaiting else task.visits,
        reason=fact.reason,
        news=(*task.news, (None, fact.reason)) if fact.reason else task.news,
        keys_written=task.keys_written if fact.step == task.step else frozenset(),
    )


def assigned(room: Room, fact: facts.Assigned, actor: str) -> Room:
    """Add a task. A split's branch starts from its parent's prompt, and any other from its text."""
    parent = room.tasks[fact.parent]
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
    if actor == HUB:
        feedback = parent.last_rejection.rejection.feedback if parent.last_rejection else ""
        news = ((None, f"An earlier answer was turned down. {feedback}"),) if feedback else ()
        return room.with_task(task, prompt=parent.prompt, instruction=parent.instruction, news=news)
    room = replace(room, stalls=room.stalls.after_assignment(fact.to, fact.text))
    # The goal itself is handed on with its instruction, since the result may be the answer.
    instruction = room.asked.instruction if fact.text == room.asked.goal else ""
    prompt = Completion(fact.text)
    return room.with_task(task, assigner=actor, prompt=prompt, instruction=instruction)


def closed(room: Room, fact: facts.Closed) -> Room:
    """End a task, and hand its result or its failure to the task that assigned it."""
    task = room.tasks[fact.task]
    ended = replace(task, status=fact.status, reason=fact.reason, pending_draft=None, poll=None)
    room = replace(
        room.without_jobs(*room.jobs_of(task)),
        tasks={name: other for name, other in room.tasks.items() if other is not task},
        closed_tasks={**room.closed_tasks, task.name: ended},
    )
    parent = room.tasks.get(task.parent)
    if not (task.assigner and parent):
        return room
    if fact.status == "done":
        return room.with_task(parent, result=task.result)
    notice = f"The task {task.name} {board.ENDING_VERBS[fact.status]}. {fact.reason}"
    return room.with_task(parent, news=(*parent.news, (task.assigner, notice)))


def polled(room: Room, fact: facts.Polled) -> Room:
    """Open a poll. Invited agents enter the charter, but are not seated until they accept."""
    task = room.tasks[fact.task]
    charter = room.charter.with_members(fact.newcomers)
    room = replace(room, charter=charter, recruited=room.recruited.union(fact.newcomers))
    return room.without_jobs(*room.jobs_of(task)).with_task(task, poll=fact, votes={})


def voted(room: Room, fact: facts.Voted) -> Room:
    job = room.jobs[fact.work]
    task = room.tasks[job.task]
    return room.without_jobs(job).with_task(task, votes={**task.votes, job.member: fact})


def decided(room: Room, fact: facts.Decided) -> Room:
    """Close a poll: seat those who joined, give a task to its bidder, or note a quorum."""
    task = room.tasks[fact.task]
    poll = task.poll
    assert poll is not None
    task = replace(task, poll=None, votes={})
    room = room.without_jobs(*room.jobs_of(task))
    match poll.poll.about:
        case "invitation":
            seated = {
                handle: room.charter.members[handle].model_copy(update={"seated": True})
                for handle in fact.chosen
            }
            declined = room.declined | set(poll.voters).difference(fact.chosen)
            room = replace(room, charter=room.charter.with_members(seated), declined=declined)
            return room.with_task(task, news=(*task.news, (task.speaker, fact.summary)))
        case "task":
            return room.with_task(task, speaker=fact.chosen[0])
    return room.with_task(task, has_quorum=bool(fact.chosen))


def _with_visit(task: TaskState) -> dict[str, int]:
    return {**task.visits, task.step: task.visits.get(task.step, 0) + 1}


def _stop_waiting(room: Room, task: TaskState) -> TaskState:
    """End the task's wait, and make the results that it waited for its prompt."""
    if not task.awaiting:
        return task
    results = board.results_of(room, task.awaiting)
    prompt = board.merge_results(room, results) if results else task.prompt
    return replace(task, prompt=prompt, awaiting=())
