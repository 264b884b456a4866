"""List files for a model: all of them if they are few, and else folders with their counts."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from posixpath import commonpath, dirname

from moothall.tools.workspace.lines import count_of

_TESTS = re.compile(r"(?i)(?:^|/)(?:_*tests?_*|specs?|testing)/")
_NOT_CODE = re.compile(
    r"(?i)(?:^|/)(?:\.[^/]*|docs?|examples?|samples?|benchmarks?|requirements|scripts|assets|"
    r"static|data|fixtures|locales?|vendor|third.party|changelog[^/]*)/"
)


def list_paths(paths: Sequence[str], limit: int) -> str:
    """Return at most `limit` lines that cover the paths, with folders opened as far as that allows.

    The project's own code is opened first, and within that the shallow and the small folders.
    """
    paths = sorted(paths)
    shared_folder = commonpath([dirname(path) for path in paths] or [""])
    entries = _entries(paths, shared_folder and f"{shared_folder}/")
    closed = [entry for entry in entries if entry.endswith("/")]
    while closed and len(entries) <= limit:
        folder = min(closed, key=lambda each: (_rank(each), each.count("/"), entries[each]))
        closed.remove(folder)
        inside = _entries(paths, folder)
        if len(entries) + len(inside) - 1 <= limit:
            del entries[folder]
            entries.update(inside)
            closed += (entry for entry in inside if entry.endswith("/"))

    # If some must be left out, let those be files: a folder tells more.
    kept = sorted(entries, key=lambda entry: (not entry.endswith("/"), entry))[:limit]
    lines = [_describe(entry, entries[entry]) for entry in sorted(kept)]
    if len(entries) > limit:
        lines.append(f"[and {len(entries) - limit} more. Give ls a narrower folder or glob.]")
    return "\n".join(lines)


def _rank(folder: str) -> int:
    return 2 if _NOT_CODE.search(folder) else 1 if _TESTS.search(folder) else 0


def _entries(paths: Sequence[str], folder: str) -> Counter[str]:
    """Return the files and folders directly in a folder, each with its number of files."""
    inside = takewhile(lambda path: path.startswith(folder), paths[bisect_left(paths, folder) :])
    return Counter(folder + "".join(path[len(folder) :].partition("/")[:2]) for path in inside)


def _describe(entry: str, count: int) -> str:
    return f"{entry} ({count_of(count, 'file')})" if entry.endswith("/") else entry
