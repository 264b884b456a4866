"""Fill an author's copy with the changes that its work goes on from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.context import WorkContext
from moothall.threads import run_in_thread
from moothall.workspace.history import merge_patches
from moothall.workspace.patches import parents_of
from moothall.workspace.protection import forbidden_changes
from moothall.workspace.working_copy import BadPatch, WorkingCopy


class StartingPoint(NamedTuple):
    """How an author's copy stands before the author begins."""

    patch: bytes
    is_merged: bool
    """It has changes that no single earlier result holds."""
    conflicts: Sequence[str]
    notes: Sequence[str]
    """What the author is told about it."""


async def fill_copy(context: WorkContext, copy: WorkingCopy) -> StartingPoint:
    """Merge the author's own earlier change with those that it was handed."""
    brief = context.brief
    observations = (use.observation for use in brief.uses if use.observation)
    checkpoints = _digests(file for each in observations for file in each.artifacts)
    rejected = _digests(brief.rejections[-1].content.artifacts) if brief.rejections else []
    own = (checkpoints or rejected)[-1:]
    from_tasks = (file for task in brief.board for file in task.artifacts)
    # After an interruption, the copy must be just as the recorded uses of tools left it.
    handed = [] if checkpoints else _digests((*from_tasks, *brief.prompt.artifacts))
    patches = await _fetch_with_ancestors(context, [*own, *handed])
    is_retry = bool(rejected) and not checkpoints
    return await run_in_thread(_fill, copy, own, handed, patches, is_retry and _guards_tests(brief))


def _fill(
    copy: WorkingCopy,
    own: Sequence[str],
    handed: Sequence[str],
    patches: Mapping[str, bytes],
    undoes_forbidden: bool,
) -> StartingPoint:
    heads = [digest for digest in dict.fromkeys([*own, *handed]) if digest in patches]
    if not heads:
        return StartingPoint(b"", False, (), ())
    notes = []
    conflicts: list[str] = []
    try:
        conflicts = merge_patches(copy, heads, patches)
    except BadPatch as fault:
        notes.append(f"The earlier changes are not in your copy. {fault}")
    else:
        inherited = (parent for digest in own for parent in parents_of(patches.get(digest, b"")))
        copy.parents = list(dict.fromkeys([*inherited, *handed]))
    if conflicts:
        notes.append(f"Earlier changes conflict. Resolve the marks in: {_list(conflicts)}.")
    if undoes_forbidden and (forbidden := forbidden_changes(copy)):
        copy.restore(forbidden)
        notes.append(f"Your changes to these files have been undone: {_list(forbidden)}.")

    ancestors = {parent for patch in patches.values() for parent in parents_of(patch)}
    return StartingPoint(copy.diff(), len(set(heads) - ancestors) > 1, conflicts, notes)


async def _fetch_with_ancestors(context: WorkContext, digests: Iterable[str]) -> dict[str, bytes]:
    patches: dict[str, bytes] = {}
    wanted = list(digests)
    while wanted:
        digest = wanted.pop()
        if digest not in patches:
            try:
                request = requests.ReadArtifact(room=context.lease.room, digest=digest)
                patches[digest] = await context.client.hub.request(request)
            except Refusal as refusal:
                if refusal.code != "unknown":
                    raise
            else:  # otherwise it is another member's draft, which this one may not read
                wanted += parents_of(patches[digest])
    return patches


def _guards_tests(brief: Brief) -> bool:
    return brief.runs_code and not (brief.workspace and brief.workspace.tests_may_change)


def _digests(files: Iterable[Artifact]) -> list[str]:
    return [file.digest for file in files if is_patch(file)]


def _list(paths: Sequence[str]) -> str:
    return f"{', '.join(paths):.1000}"
