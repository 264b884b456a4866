"""Keep the files that an agent's tools have made, which go with its answer."""

from collections.abc import Iterable
from contextlib import suppress

from moothall.errors import Refusal
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.work import Work


def own_files(work: Work, files: Iterable[Artifact]) -> list[Artifact]:
    """Return the files without the working copy's patch, which the runtime makes."""
    return [file for file in files if not (work.context.copy and is_patch(file))]


async def files_of_rejected_draft(work: Work) -> list[Artifact]:
    """Return the files that tools made for the last rejected draft."""
    for rejection in work.context.brief.rejections[-1:]:
        draft = rejection.content
        with suppress(Refusal):  # it was another member's draft
            files = await work.context.fetch_artifacts(own_files(work, draft.artifacts))
            return [file for file in files if file.content.strip() not in draft.text.encode()]
    return []
