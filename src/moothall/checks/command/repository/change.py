"""The files of code that a change touches, with the lines that it adds to each."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from moothall.protocol.limits import MB
from moothall.workspace.protection.additions import parse_python
from moothall.workspace.working_copy import WorkingCopy

_MAX_DATA_MB = 1


@dataclass(frozen=True)
class ChangedFile:
    """One file, before and after."""

    path: str
    old: bytes
    new: bytes

    @cached_property
    def added_lines(self) -> set[int]:
        """The numbers of the new or altered lines, from 1."""
        matcher = SequenceMatcher(None, self.old.splitlines(), self.new.splitlines())
        blocks = (block for block in matcher.get_opcodes() if block[0] != "equal")
        return {line + 1 for *_, start, end in blocks for line in range(start, end)}

    @cached_property
    def added_text(self) -> str:
        lines = enumerate(self.new.splitlines(), 1)
        added = (line for number, line in lines if number in self.added_lines)
        return b"\n".join(added).decode(errors="replace")

    @cached_property
    def tree(self) -> ast.Module:
        """Empty for a file that is not valid Python."""
        tree = parse_python(self.new) if self.path.endswith(".py") else None
        return tree or ast.Module([], [])

    def added_nodes(self) -> Iterator[ast.expr | ast.stmt]:
        """Yield the expressions and statements that have an added line."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.expr | ast.stmt) and self.has_changed(node):
                yield node

    def has_changed(self, node: ast.expr | ast.stmt) -> bool:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        return not self.added_lines.isdisjoint(lines)


def read_changed_files(copy: WorkingCopy, paths: Iterable[str]) -> dict[str, ChangedFile]:
    """Return these files of the copy. One that is gone, or holds a lot of data, is empty."""
    files = {path: ChangedFile(path, b"", b"") for path in paths}
    readable = [path for path in files if _is_readable(copy, path)]
    originals = copy.repository.originals(readable)
    for path in readable:
        files[path] = ChangedFile(path, originals.get(path, b""), (copy.path / path).read_bytes())
    return files


def _is_readable(copy: WorkingCopy, path: str) -> bool:
    file = copy.path / path
    if not (file.is_file() and file.resolve().is_relative_to(copy.path)):
        return False
    return path.endswith(".py") or file.stat().st_size < _MAX_DATA_MB * MB
