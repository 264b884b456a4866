"""Paths in settings. In a file they are relative to that file; in Python, to the working folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def base_folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."))


def _existing(path: Path, info: ValidationInfo) -> Path:
    # Not resolved: a virtual environment's interpreter is a link, and must be called as one.
    whole = (base_folder(info) / path.expanduser()).absolute()
    if not whole.exists():
        raise ValueError(f"{whole} does not exist. Check the path")
    return whole


def walk_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each by its relative name, without hidden files, Office's locks and links that lead out."""
    root = folder.resolve()
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(files)):
            inside = not path.is_symlink() or Path(os.path.realpath(path)).is_relative_to(root)
            if inside and not path.name.startswith((".", "~$")) and os.path.isfile(path):  # noqa: PTH113
                name = path.relative_to(root).as_posix()
                yield name.encode(errors="replace").decode(), path


ExistingPath = Annotated[Path, AfterValidator(_existing)]
