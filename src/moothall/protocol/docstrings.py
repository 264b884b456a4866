"""Fields' docstrings, for JSON Schemas. Pydantic would read them all at import, which is slow."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any


def describe_fields(schema: dict[str, Any], owner: type) -> None:
    fields = schema.get("properties", {})
    for base in (base for base in owner.__mro__ if base.__module__.startswith("moothall.")):
        for name, text in _docstrings(base.__module__).get(base.__name__, {}).items():
            if name in fields:
                fields[name].setdefault("description", text)


@cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        for pair in pairwise(node.body) if isinstance(node, ast.ClassDef) else ():
            match node, *pair:
                case (
                    ast.ClassDef(name=owner),
                    ast.AnnAssign(target=ast.Name(id=field)),
                    ast.Expr(value=ast.Constant(value=str(text))),
                ):
                    found.setdefault(owner, {})[field] = inspect.cleandoc(text)
    return found
