"""Tell whose code a file or module is: the draft's, the user's, a library's or a test tool's."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

HARNESS_DIR = Path(__file__).resolve().parent
GIVEN_DIR = HARNESS_DIR.parent
"""The user's files, which are read-only."""
WORK_DIR = Path.cwd().resolve()
"""The draft's files, and links to the user's."""

_TEST_TOOLS = ("_pytest", "pytest", "pluggy", "unittest", "bdb", HARNESS_DIR.name)


def is_draft_path(path: str) -> bool:
    """Return whether the path, with links resolved, is in the draft's folder."""
    return not path.startswith("<") and Path(os.path.realpath(path)).is_relative_to(WORK_DIR)


def is_test_tool(module: str) -> bool:
    """Return whether the module runs tests. Mocks do not count, since tests hand those over."""
    return module.partition(".")[0] in _TEST_TOOLS and module != "unittest.mock"


@cache
def is_user_module(module: str) -> bool:
    """Return whether this is the test module, or one from the user's files."""
    file = str(namespace_of(module).get("__file__"))
    return file.startswith(str(GIVEN_DIR)) and not file.startswith(str(HARNESS_DIR))


def namespace_of(module: str) -> dict[str, Any]:
    """Return the globals of a module that is really loaded in this process, or an empty dict."""
    loaded = sys.modules.get(module)
    return vars(loaded) if type(loaded) is type(sys) else {}


def look_up(module: str, qualified_name: str) -> Any:
    """Return what a loaded module has under this name, or None. Import and run nothing."""
    first, *rest = qualified_name.split(".")
    found = namespace_of(module).get(first)
    for name in rest:
        found = vars(found).get(name) if type(found) is type else None
    return found


def user_module_state() -> dict[str, str]:
    """Return the global data of the user's modules, of which each process has its own copy."""
    return {
        f"{module}.{name}": repr(sorted(map(repr, value)) if type(value) is set else value)
        for module in list(sys.modules)
        if is_user_module(module)
        for name, value in namespace_of(module).items()
        if type(value) in (list, dict, set, int, float, str, bool, type(None))
        and not name.startswith("__")
    }
