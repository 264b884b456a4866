"""Run a piece of work in its own copy of the workspace, and make the copy's change its draft.

A copy holds nothing that the log does not: each starts as the snapshot plus a patch from the log.
So work goes on from the same files after a crash, and on any machine.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from moothall.protocol.values import sha256
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import AnyMove, Conclude
from moothall.protocol.work.verdicts import Verdict
from moothall.protocol.work.workspace import PATCH_NAME, is_patch
from moothall.runtime.context import WorkContext
from moothall.runtime.moves.return_values import to_move
from moothall.threads import run_in_thread
from moothall.workspace.limits import require_patch_within_limit
from moothall.workspace.protection import forbidden_changes
from moothall.workspace.safety import require_safe
from moothall.workspace.working_copy import BadPatch, WorkingCopy

Perform = Callable[[WorkContext], Awaitable[AnyMove]]


async def run_in_own_copy(context: WorkContext, perform: Perform) -> AnyMove:
    """Return the move that `perform` makes. Without a workspace, and in a poll, it gets no copy."""
    brief = context.brief
    if brief.workspace is None or brief.poll:
        return await perform(context)
    snapshots = context.resources.snapshots
    async with snapshots.use(context.client.hub, context.lease.room, brief.workspace) as repository:
        copy = await run_in_thread(repository.take_copy)
        context = replace(context, copy=copy)
        if brief.draft is None:
            move = await _author(context, copy, perform)
        else:
            move = await _validate(context, copy, brief.draft, perform)
        # Only here: after an error or a cancellation, a thread may still be writing to the copy.
        repository.give_back(copy)
        return move


async def _validate(
    context: WorkContext, copy: WorkingCopy, draft: Completion, perform: Perform
) -> AnyMove:
    try:
        for patch in await context.fetch_artifacts(_patches_in(draft.artifacts)):
            await run_in_thread(copy.apply, patch.content)
            await run_in_thread(require_safe, copy)
    except BadPatch as fault:
        return to_move(Verdict("reject", str(fault)), context.brief)
    return await perform(context)


async def _author(context: WorkContext, copy: WorkingCopy, perform: Perform) -> AnyMove:
    brief = context.brief
    patches = await context.fetch_artifacts(_starting_patches(brief))
    if notes := await run_in_thread(_prepare, copy, patches, brief):
        news = "\n".join(filter(None, (brief.news, *notes)))
        context = replace(context, brief=brief.model_copy(update={"news": news}))
    start = await run_in_thread(copy.diff)
    context.checkpoints.append(sha256(start))

    move = await perform(context)
    if not isinstance(move, Completion | Conclude):
        return move
    patch = await run_in_thread(_hand_in, copy, move.artifacts)
    if isinstance(move, Conclude) and move.completion.is_blank and (move.task or patch == start):
        return move  # it puts forward an earlier result
    required = [file for file in move.artifacts if file.name in brief.requires.artifacts]
    files = {file.name: file for file in required if not is_patch(file)}
    if patch:
        files[PATCH_NAME] = Artifact.of(PATCH_NAME, patch)
    return replace(move, artifacts=tuple(files.values()))


def _starting_patches(brief: Brief) -> list[Artifact]:
    """Return the changes that an author goes on from, of which its own latest includes all."""
    if checkpoints := _checkpoints(brief):
        return checkpoints[-1:]
    if brief.rejections:
        return _patches_in(brief.rejections[-1].content.artifacts)
    changing = [task for task in brief.board if _patches_in(task.artifacts)]
    built_on = {name for task in changing for name in task.after}
    superseded = {
        file.digest for task in changing if task.name in built_on for file in task.artifacts
    }
    handed_on = [*(file for task in changing for file in task.artifacts), *brief.prompt.artifacts]
    patches = {file.digest: file for file in handed_on if is_patch(file)}
    return [file for digest, file in patches.items() if digest not in superseded]


def _checkpoints(brief: Brief) -> list[Artifact]:
    observations = (use.observation for use in brief.uses if use.observation)
    return [patch for each in observations for patch in _patches_in(each.artifacts)]


def _prepare(copy: WorkingCopy, patches: Sequence[Artifact], brief: Brief) -> list[str]:
    """Put the earlier changes into a clean copy, and return what its author must know of that."""
    notes = []
    for patch in filter(lambda patch: patch.size, patches):
        try:
            if conflicts := copy.merge(patch.content):
                notes.append(f"Earlier changes conflict. Resolve the marks in: {_list(conflicts)}.")
        except BadPatch as fault:
            notes.append(f"An earlier change is not in your copy. {fault}")
    assert brief.workspace is not None
    protects_tests = brief.runs_code and not brief.workspace.tests_may_change
    is_retry = brief.rejections and not _checkpoints(brief)
    if protects_tests and is_retry and (forbidden := forbidden_changes(copy)):
        copy.restore(forbidden)
        notes.append(f"Your changes to these files have been undone: {_list(forbidden)}.")
    return notes


def _hand_in(copy: WorkingCopy, files: Iterable[Artifact]) -> bytes:
    """Put an answer's own files into the copy, and return the copy's patch."""
    for file in files:
        if not is_patch(file):
            copy.write(file.name, _with_same_line_ends(copy, file))
        elif file.size:
            copy.merge(file.content)
    patch = copy.diff()
    require_patch_within_limit(patch)
    return patch


def _with_same_line_ends(copy: WorkingCopy, file: Artifact) -> bytes:
    """Return the file's content, with CRLF if it replaces a text that has it on every line."""
    old = copy.repository.original(file.name) or b""
    has_crlf = b"\0" not in old and 0 < old.count(b"\r\n") == old.count(b"\n")
    if has_crlf and b"\r" not in file.content:
        return file.content.replace(b"\n", b"\r\n")
    return file.content


def _patches_in(files: Iterable[Artifact]) -> list[Artifact]:
    return [file for file in files if file.name == PATCH_NAME]


def _list(paths: Sequence[str]) -> str:
    return f"{', '.join(paths):.1000}"
