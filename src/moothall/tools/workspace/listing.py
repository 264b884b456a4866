"""List files for a model: all of them if they are few, and else folders with their counts."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from posixpath import commonpath, dirname


def list_paths(paths: Sequence[str], limit: int) -> str:
    """Return at most `limit` lines that cover the paths, with folders opened as far as that allows.

    Shallow folders are opened first, and among those the small ones.
    """
    paths = sorted(paths)
    shared_folder = commonpath([dirname(path) for path in paths] or [""])
    entries = _entries(paths, shared_folder and f"{shared_folder}/")
    closed = sorted((entry for entry in entries if entry.endswith("/")), key=entries.__getitem__)
    while closed:
        deeper: list[str] = []
        for folder in closed:
            if len(entries) > limit:
                break
            inside = _entries(paths, folder)
            if len(inside) == 1 or len(entries) + len(inside) - 1 <= limit:
                del entries[folder]
                entries.update(inside)
                deeper += (entry for entry in inside if entry.endswith("/"))
        closed = sorted(deeper, key=entries.__getitem__)

    # If some must be left out, let those be files: a folder tells more.
    kept = sorted(entries, key=lambda entry: (not entry.endswith("/"), entry))[:limit]
    lines = [_describe(entry, entries[entry]) for entry in sorted(kept)]
    if len(entries) > limit:
        lines.append(f"[and {len(entries) - limit} more. Give ls a narrower folder or glob.]")
    return "\n".join(lines)


def _entries(paths: Sequence[str], folder: str) -> Counter[str]:
    """Return the files and folders directly in a folder, each with its number of files."""
    inside = takewhile(lambda path: path.startswith(folder), paths[bisect_left(paths, folder) :])
    return Counter(folder + "".join(path[len(folder) :].partition("/")[:2]) for path in inside)


def _describe(entry: str, count: int) -> str:
    return f"{entry} ({count} files)" if entry.endswith("/") else entry
