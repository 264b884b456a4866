"""Compute a digest of a user's function, to tell whether it was edited since a room opened."""

import ast
import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType
from typing import Any, NamedTuple

from moothall.protocol.values import sha256


class _Definition(NamedTuple):
    name: str
    source: str
    uses: frozenset[str]


def source_digest(function: object) -> str:
    """Return a digest of the function's source, and of all that it uses from its own file.

    The rest of that file may change, as when a script that ran a room is edited to resume it.
    Without a source, return the function's name.
    """
    subjects: list[Any] = [type(function)]
    with suppress(Exception):  # an object may answer anything, and a file may be half edited
        subjects = _unwrap(function)
        sources = [source for subject in subjects for source in _collect_sources(subject)]
        if sources:
            return sha256("\n".join(sources).encode(errors="replace"))
    return str(subjects[0].__qualname__)


def _unwrap(function: Any) -> list[Any]:
    """Return the functions and classes that a callable was written as."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _unwrap(function.func)
    if inspect.ismethod(function):
        return [function, type(function.__self__)]
    if hasattr(function, "__qualname__"):
        return [function]
    return [type(function), type(function).__call__]  # in a notebook only functions have a source


def _collect_sources(subject: Any) -> list[str]:
    """Return the source of a function or class, and that of each definition that it depends on."""
    try:
        own = inspect.getsource(subject)
    except (OSError, TypeError):
        return []
    definitions = _parse_definitions("".join(inspect.findsource(subject)[0]))
    # Its own name leads to what its defaults use, and a method's to the rest of its class.
    names = {subject.__qualname__, subject.__qualname__.rpartition(".")[0]}
    names.update(_globals_in(getattr(subject, "__code__", None)))
    while True:
        used = {name for each in definitions if each.name in names for name in each.uses}
        if used <= names:
            break
        names |= used
    return [own, *sorted(each.source for each in definitions if each.name in names)]


@lru_cache(32)
def _parse_definitions(source: str) -> list[_Definition]:
    try:
        nodes = ast.parse(source).body
    except SyntaxError:  # a notebook's cell may hold more than Python
        return []
    lines = source.split("\n")
    found = []
    for node in nodes:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                module = ast.Module([node], [])
                flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
                code = compile(module, name, "exec", flags, dont_inherit=True)
                found.append(_Definition(name, text, frozenset(_globals_in(code))))
    return found


def _globals_in(code: object) -> Iterator[str]:
    if isinstance(code, CodeType):
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield step.argval
            yield from _globals_in(step.argval)
