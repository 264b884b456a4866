"""Resolve and walk the paths in users' settings."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def base_folder(info: ValidationInfo) -> Path:
    """Return the folder of the file that is being validated, or else the working folder."""
    return Path((info.context or {}).get("folder", "."))


def _require_existing(path: Path, info: ValidationInfo) -> Path:
    # Not resolved: a virtual environment's interpreter is a link, and must be called as one.
    absolute = (base_folder(info) / path.expanduser()).absolute()
    if not absolute.exists():
        raise ValueError(f"{absolute} does not exist. Check the path")
    return absolute


ExistingPath = Annotated[Path, AfterValidator(_require_existing)]


def walk_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield the relative name and the path of each file under a folder.

    Hidden files, Office's lock files and links that lead out of the folder are left out.
    """
    root = folder.resolve()
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in sorted(files):
            path = Path(parent, file)
            if file.startswith((".", "~$")) or not os.path.isfile(path):  # noqa: PTH113
                continue
            if path.is_symlink() and not path.resolve().is_relative_to(root):
                continue
            name = path.relative_to(root).as_posix()
            yield name.encode(errors="replace").decode(), path
