"""Put the docstrings of a class's fields into its JSON Schema.

Pydantic can do this, but it parses every class's source at import, which is slow. Here the source
is read only when a schema is asked for.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any


def describe_fields(schema: dict[str, Any], owner: type) -> None:
    """Give each property of the schema its field's docstring, unless it has a description."""
    fields = schema.get("properties", {})
    declared = getattr(owner, "__pydantic_fields__", {})
    for name, text in field_docstrings(owner).items():
        key = getattr(declared.get(name), "alias", None) or name
        if key in fields:
            fields[key].setdefault("description", text)


def field_docstrings(owner: type) -> dict[str, str]:
    """Return the docstrings of the class's fields by name, including inherited fields."""
    bases = (base for base in owner.__mro__[::-1] if base.__module__.startswith("moothall."))
    found = (_docstrings(base.__module__).get(base.__name__, {}) for base in bases)
    return {name: text for own in found for name, text in own.items()}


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
