"""Build the `Work` that an agent receives from the hub's brief, fetching the files it names."""

from collections.abc import Sequence

from moothall.client.artifacts import fetch_inputs
from moothall.formats.documents.extract import input_texts, preload_documents
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.board import Poll, TaskRecord
from moothall.protocol.work.content import Completion, Message
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.context import WorkContext
from moothall.runtime.work import Draft, Work


async def build_work(context: WorkContext, history: Sequence[Message]) -> Work:
    """Return the work that the context's brief describes, with the content of all its files."""
    brief = context.brief
    room = context.lease.room
    given = await fetch_inputs(context.client.hub, room, brief.inputs)
    askers_files = [each.artifact for each in given if each.artifact]
    await preload_documents(askers_files)
    inputs = input_texts(given)
    state = context.shared_state("room")
    tasks = {task.name: await _fetch_task(context, task) for task in brief.board}

    from_members = [file for task in tasks.values() for file in task.artifacts]
    from_members += await context.fetch_artifacts(brief.prompt.artifacts)
    if context.copy:  # which has their changes already
        from_members = [file for file in from_members if not is_patch(file)]
    workspace = context.copy.path if context.copy else None
    await preload_documents(from_members)
    # The asker's files come first, which is how `work.askers_files` tells them from the others.
    artifacts = [*askers_files, *{file.name: file for file in from_members}.values()]

    poll = await _fetch_poll(context, brief.poll) if brief.poll else None
    prompt = brief.prompt.text
    draft = None
    if content := await _fetch_draft(context, poll):
        draft = Draft(
            content.text,
            content.data,
            content.artifacts,
            goal=brief.goal,
            question=prompt,
            inputs=inputs,
            state=state,
            instruction=brief.author.instruction if brief.author else "",
            workspace=workspace,
        )
        prompt = f"Request:\n{prompt}\n\nDraft:\n{content.text}"

    members = brief.floor.members if brief.floor else ()
    is_invitation = poll and poll.about == "invitation"
    return Work(
        kind=brief.kind,
        instruction=brief.instruction,
        prompt=prompt,
        data=brief.prompt.data,
        metadata=brief.metadata,
        goal=brief.goal,
        attempt=len(brief.rejections) + 1,
        feedback=_feedback(brief),
        history=() if is_invitation else history,
        inputs=inputs,
        artifacts=artifacts,
        workspace=workspace,
        draft=draft,
        moves=brief.moves,
        members={member.handle: member.description for member in members},
        tasks=tasks,
        poll=poll,
        room=room,
        key=f"{brief.begun_in or room}-{context.lease.work}",
        state=state,
        team_state=context.shared_state("team"),
        context=context,
    )


def _feedback(brief: Brief) -> str:
    last_rejection = brief.rejections[-1].feedback if brief.rejections else ""
    return "\n".join(filter(None, (brief.news, last_rejection, brief.error)))


async def _fetch_draft(context: WorkContext, poll: Poll | None) -> Completion | None:
    """Return the conclusion that a quorum is asked to back, or the draft to validate."""
    if poll and poll.about == "conclusion":
        return poll.options[0]
    draft = context.brief.draft
    return await _fetch_completion(context, draft) if draft else None


async def _fetch_completion(context: WorkContext, completion: Completion) -> Completion:
    artifacts = await context.fetch_artifacts(completion.artifacts)
    return Completion(completion.text, completion.data, tuple(artifacts))


async def _fetch_poll(context: WorkContext, poll: Poll) -> Poll:
    options = [await _fetch_completion(context, option) for option in poll.options]
    return poll.model_copy(update={"options": tuple(options)})


async def _fetch_task(context: WorkContext, task: TaskRecord) -> TaskRecord:
    artifacts = await context.fetch_artifacts(task.artifacts)
    return task.model_copy(update={"artifacts": tuple(artifacts)})
