"""Telling whether a user's function has been edited."""

import ast
import dis
import inspect
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple, cast

from moothall.protocol.values import sha256


class _Definition(NamedTuple):
    name: str
    source: str
    uses: frozenset[str]


def source_digest(function: object) -> str:
    """Of its source, and of the functions, classes and constants that it uses from its own file.

    The rest of that file may change, as when a script that ran a room is edited to resume it.
    """
    try:
        own = inspect.getsource(unwrapped := inspect.unwrap(cast(Any, function)))
        definitions = _definitions("".join(inspect.findsource(unwrapped)[0]))
    except (OSError, TypeError, SyntaxError):
        return getattr(function, "__qualname__", type(function).__qualname__)
    # Its own name leads to what its defaults, or the methods of a class, use.
    names = {unwrapped.__qualname__, *_globals_in(getattr(unwrapped, "__code__", None))}
    while more := {n for each in definitions if each.name in names for n in each.uses} - names:
        names |= more
    used = sorted(each.source for each in definitions if each.name in names)
    return sha256("\n".join([own, *used]).encode(errors="replace"))


@lru_cache(32)
def _definitions(source: str) -> list[_Definition]:
    lines, found = source.split("\n"), []
    for node in ast.parse(source).body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                code = compile(ast.Module([node], []), name, "exec", dont_inherit=True)
                found.append(_Definition(name, text, frozenset(_globals_in(code))))
    return found


def _globals_in(code: object) -> Iterator[str]:
    if isinstance(code, CodeType):
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield step.argval
            yield from _globals_in(step.argval)
