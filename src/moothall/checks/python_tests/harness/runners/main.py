"""The tests' process: run a file of tests, and report whether they passed.

The tests come on stdin and are never on disk. The report is signed with a key that comes with
them, and a pass needs a report in which every test ran to its end.
"""

from __future__ import annotations  # the user's interpreter may be older than ours

import hmac
import importlib
import json
import os
import sys
from contextlib import suppress

from ..contract import REPORT, STARTED
from ..origins import GIVEN, WORK
from ..tests_side.peer import TestsSide
from .pytest_runner import Pytest
from .script_runner import Script

_PR_SET_DUMPABLE = 4


def main() -> None:
    _hide_memory()
    with os.fdopen(os.dup(0), "rb") as stdin:
        plan = json.load(stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.dup(1)
    write, dumps, leave = os.write, json.JSONEncoder().encode, os._exit  # before any is patched

    sys.path.remove(str(GIVEN))
    sys.path += [path for path in plan["packages"] if path not in sys.path]
    free = [name for name in plan["free"] if name not in plan["tools"]]
    side = TestsSide(free, plan["source"], plan["alteration"])
    runner = Pytest(plan, side) if plan["tests"] else Script(plan, side)
    write(output, f"\n{STARTED}\n".encode())

    report = dumps(runner.run()).replace(f"{WORK}/", "").encode().hex()
    with suppress(Exception):
        side.stop()
        sys.stdout.flush()
    signature = hmac.new(plan["key"].encode(), report.encode(), "sha256").hexdigest()
    write(output, f"\n{REPORT} {signature} {report}\n".encode())
    leave(0)


def _hide_memory() -> None:
    """Keep other processes of the same user out of this one's memory and open files."""
    if sys.platform == "linux":
        with suppress(ImportError):
            # Landlock refuses this call, and has no /proc and no ptrace anyway.
            importlib.import_module("ctypes").CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
