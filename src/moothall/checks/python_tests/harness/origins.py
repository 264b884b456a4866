"""Where code comes from: the draft, the user's files, a library, or the tools that run tests."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

HARNESS = Path(__file__).resolve().parent
GIVEN = HARNESS.parent
"""The user's files, which are read-only."""
WORK = Path.cwd().resolve()
"""The draft's files, and links to the user's."""

_TOOLS = ("_pytest", "pytest", "pluggy", "unittest", "bdb", HARNESS.name)


def is_draft_path(path: str) -> bool:
    return not path.startswith("<") and Path(os.path.realpath(path)).is_relative_to(WORK)


def is_tool(module: str) -> bool:
    return module.partition(".")[0] in _TOOLS and module != "unittest.mock"


@cache
def is_users(module: str) -> bool:
    """Whether this is the test module, or one from the user's files."""
    file = str(namespace_of(module).get("__file__"))
    return file.startswith(str(GIVEN)) and not file.startswith(str(HARNESS))


def namespace_of(module: str) -> dict[str, Any]:
    """The globals of a module that was really loaded in this process, and else nothing."""
    loaded = sys.modules.get(module)
    return vars(loaded) if type(loaded) is type(sys) else {}


def look_up(module: str, qualified_name: str) -> Any:
    """What a loaded module has under this name, or None. It imports and runs nothing."""
    first, *rest = qualified_name.split(".")
    found = namespace_of(module).get(first)
    for name in rest:
        found = vars(found).get(name) if type(found) is type else None
    return found


def state_of_users_modules() -> dict[str, str]:
    """Their global data. Each process has its own copy of such a module, so the two can drift."""
    return {
        f"{module}.{name}": repr(sorted(map(repr, value)) if type(value) is set else value)
        for module in list(sys.modules)
        if is_users(module)
        for name, value in namespace_of(module).items()
        if type(value) in (list, dict, set, int, float, str, bool, type(None))
        and not name.startswith("__")
    }
