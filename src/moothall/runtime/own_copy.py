"""Run a piece of work in its own copy of the workspace, and make the copy's change its draft.

A copy holds nothing that the log does not: each starts as the snapshot plus patches from the log.
So work goes on from the same files after a crash, and on any machine.
"""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from moothall.protocol.values import sha256
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import AnyMove, Conclude, Say
from moothall.protocol.work.verdicts import Verdict
from moothall.protocol.work.workspace import PATCH_NAME, is_patch
from moothall.runtime.context import WorkContext
from moothall.runtime.moves.return_values import to_move
from moothall.runtime.starting_point import fill_copy
from moothall.threads import run_in_thread
from moothall.workspace.history import unresolved_conflicts
from moothall.workspace.limits import require_patch_within_limit
from moothall.workspace.safety import require_safe
from moothall.workspace.working_copy import BadPatch, WorkingCopy

log = logging.getLogger("moothall")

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
    patches = (file for file in draft.artifacts if file.name == PATCH_NAME)
    try:
        for patch in await context.fetch_artifacts(patches):
            await run_in_thread(copy.apply, patch.content)
            await run_in_thread(require_safe, copy)
    except BadPatch as fault:
        return to_move(Verdict("reject", str(fault)), context.brief)
    return await perform(context)


async def _author(context: WorkContext, copy: WorkingCopy, perform: Perform) -> AnyMove:
    brief = context.brief
    start = await fill_copy(context, copy)
    context.checkpoints.append(sha256(start.patch))
    news = "\n".join(filter(None, (brief.news, *start.notes)))
    move = await perform(replace(context, brief=brief.model_copy(update={"news": news})))

    if isinstance(move, Say) and await run_in_thread(copy.diff) != start.patch:
        log.warning("%s only spoke, so its edits are dropped. An answer keeps them.", brief.member)
    if not isinstance(move, Completion | Conclude):
        return move
    patch = await run_in_thread(_hand_in, copy, move.artifacts)
    if isinstance(move, Conclude) and move.completion.is_blank:
        if move.task or (patch == start.patch and not start.is_merged):
            return move  # it puts forward an earlier result
        move = replace(move, text=brief.prompt.text)
    if unresolved := await run_in_thread(unresolved_conflicts, copy, start.conflicts):
        raise BadPatch(f"Resolve the conflicts that are marked in {', '.join(unresolved):.1000}.")
    return replace(move, artifacts=_with_patch(move.artifacts, patch, brief.requires.artifacts))


def _hand_in(copy: WorkingCopy, files: Iterable[Artifact]) -> bytes:
    """Put an answer's own files into the copy, and return the copy's patch."""
    for file in files:
        if is_patch(file):
            copy.add_patch(file.content)
        else:
            copy.write(file.name, _with_same_line_ends(copy, file))
    patch = copy.diff()
    require_patch_within_limit(patch)
    return patch


def _with_patch(
    files: Iterable[Artifact], patch: bytes, required: Sequence[str]
) -> tuple[Artifact, ...]:
    """Return the patch in place of the files, apart from those that the step requires by name."""
    kept = tuple(file for file in files if file.name in required and not is_patch(file))
    return (*kept, Artifact.of(PATCH_NAME, patch)) if patch else kept


def _with_same_line_ends(copy: WorkingCopy, file: Artifact) -> bytes:
    """Return the file's content, with CRLF if it replaces a text that has it on every line."""
    old = copy.repository.original(file.name) or b""
    has_crlf = b"\0" not in old and 0 < old.count(b"\r\n") == old.count(b"\n")
    if has_crlf and b"\r" not in file.content:
        return file.content.replace(b"\n", b"\r\n")
    return file.content
