"""Find how a draft's program is called, which is all that other solvers are told of it."""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from moothall.parsing.code.bindings import bound_names, defined_names

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.ClassDef


class Interface(NamedTuple):
    """The functions and classes that callers use. A script has none."""

    names: tuple[str, ...]
    classes: tuple[str, ...]
    """Those of the names that are classes."""
    signatures: str
    """Without bodies, docstrings and annotations."""

    @property
    def is_script(self) -> bool:
        return not self.names


def interface_of(program: ast.Module, request: str) -> Interface:
    """Return what the request names, with all else that no other part of the program uses."""
    public = [node for node in program.body if isinstance(node, _Definition) and _is_public(node)]
    named = [node for node in public if re.search(rf"\b{re.escape(node.name)}\b", request)]
    unused = [node for node in public if not _is_used_by_others(node, program)]
    entries = [node for node in public if node in named or node in unused]
    signatures = [line for node in entries for line in _signatures(node)]
    # As by `from calendar import isleap as is_leap`, or by assigning a lambda.
    bound = sorted(bound_names(program) - defined_names(program))
    aliases = [] if named else [name for name in bound if re.search(rf"\b{name}\(", request)]
    signatures += (f"def {name}(*arguments): ..." for name in aliases)
    classes = tuple(node.name for node in entries if isinstance(node, ast.ClassDef))
    return Interface((*(node.name for node in entries), *aliases), classes, "\n".join(signatures))


def _is_public(node: _Definition) -> bool:
    return node.name != "main" and not node.name.startswith(("_", "test_", "Test"))


def _is_used_by_others(node: _Definition, program: ast.Module) -> bool:
    others = (each for each in program.body if isinstance(each, _Definition) and each is not node)
    inner = (
        part for other in others if not other.name.startswith("test") for part in ast.walk(other)
    )
    return any(isinstance(part, ast.Name) and part.id == node.name for part in inner)


def _signatures(node: _Definition) -> Iterator[str]:
    if isinstance(node, ast.ClassDef):
        yield f"class {node.name}:"
        for part in node.body:
            if isinstance(part, ast.AnnAssign):
                yield f"    {ast.unparse(part.target)}: ..."
            elif isinstance(part, _Function) and (_is_public(part) or part.name.endswith("__")):
                yield from (f"    {line}" for line in _signatures(part))
        return
    arguments = deepcopy(node.args)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    yield f"{keyword} {node.name}({ast.unparse(arguments)}): ..."
