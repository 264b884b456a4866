"""Refuse a change that could reach beyond its folder, or that hides files among caches.

Git itself refuses a path that is absolute, holds `..` or `.git`, or passes through a link.
"""

import os
from pathlib import Path

from moothall.workspace.git import SUBMODULE_MODE
from moothall.workspace.ignored import is_cache
from moothall.workspace.working_copy import LINK_MODE, BadPatch, FileChange, WorkingCopy, is_inside


def require_safe(copy: WorkingCopy) -> list[FileChange]:
    """Return the copy's changes, or raise BadPatch."""
    changes = copy.changes()
    moved = {Path(path).name for path, status, _ in changes if status == "deleted"}
    for path, status, mode in changes:
        if mode == SUBMODULE_MODE:
            raise BadPatch(f"The patch makes {path} a submodule. Give its files.")
        if status == "added" and is_cache(path) and Path(path).name not in moved:
            raise BadPatch(f"The patch adds {path}, which belongs to a cache. Leave it out.")
        if mode == LINK_MODE:
            require_link_inside(copy.path, path, (copy.path / path).readlink())
    return changes


def require_link_inside(folder: Path, path: str, target: Path) -> None:
    """Raise BadPatch if a link at this path would lead out of the folder, or into its `.git`."""
    joined = Path(path).parent / target
    climbs_out = Path(os.path.normpath(joined)).parts[:1] == ("..",)
    real = Path(os.path.realpath(folder / joined))
    if target.is_absolute() or climbs_out or not is_inside(real, folder):
        raise BadPatch(f"The link {path} leads outside the workspace. Remove it.")
