"""Show the files of a workspace to a model that has no tools to read them with."""

import re
from pathlib import PurePosixPath

from moothall.formats.text import add_fence, shorten
from moothall.models.prompt import Material
from moothall.runtime.work import Work
from moothall.workspace.working_copy import WorkingCopy

_MAX_LISTING_CHARACTERS = 600
_MAX_FILES_TRIED = 200


def project_materials(work: Work, copy: WorkingCopy, max_bytes: int) -> list[Material]:
    """Return as many whole files as fit, first those that the request names, and list the rest."""
    paths = list(copy.paths())
    request = " ".join([work.goal, work.prompt, work.instruction, *work.inputs.values()])
    words = set(re.findall(r"\w+", request.lower()))
    paths.sort(key=lambda path: (_rank(path, request, words), path.count("/"), path))

    shown: dict[str, Material] = {}
    for path in paths[:_MAX_FILES_TRIED]:
        text = _read(work, copy, path, max_bytes)
        if text is not None and len(text.encode()) <= max_bytes:
            shown[path] = Material(f"{path}\n{add_fence(text.rstrip())}", name=path)
            max_bytes -= len(shown[path].text.encode())
    materials = list(shown.values())
    if others := [path for path in paths if path not in shown]:
        listing = shorten(", ".join(others), _MAX_LISTING_CHARACTERS)
        text = f"The project's other files: {listing}"
        materials.append(Material(text, name="the project's other files", readable=False))
    return materials


def _rank(path: str, request: str, words: set[str]) -> int:
    file = PurePosixPath(path)
    if file.name in request:
        return 0
    if file.stem.lower() in words:
        return 1
    return 3 if any(part.startswith(".") for part in file.parts) else 2


def _read(work: Work, copy: WorkingCopy, path: str, max_bytes: int) -> str | None:
    """Return a file's text. If the rejected draft spells it out, return it as it was before."""
    try:
        file = copy.resolve(path)
        if file.stat().st_size > max_bytes:
            return None
        text = file.read_bytes().decode()
        for rejection in work.context.brief.rejections[-1:]:
            if text.strip() and text.strip() in rejection.content.text:
                original = copy.repository.original(path)
                return None if original is None else original.decode()
    except (OSError, ValueError):
        return None
    return None if "\0" in text else text
