"""Start the tests' process: read the plan, run the tests and print a signed report.

The tests come on stdin and are never on disk. The report is signed with a key that comes with them,
and a pass needs a report in which every test ran to its end.
"""

from __future__ import annotations  # the user's interpreter may be older than ours

import hmac
import importlib
import json
import os
import sys
from contextlib import suppress

from ..contract import REPORT, STARTED, Plan
from ..origins import GIVEN_DIR, WORK_DIR
from ..tests_side.peer import TestsSide
from .pytest_runner import PytestRunner
from .script_runner import ScriptRunner

_PR_SET_DUMPABLE = 4


def main() -> None:
    _hide_memory()
    with os.fdopen(os.dup(0), "rb") as stdin:
        plan: Plan = json.load(stdin)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.dup(1)
    # Bound now, since the tests may patch `os` and `json`.
    write = os.write
    dumps = json.JSONEncoder().encode
    leave = os._exit

    sys.path.remove(str(GIVEN_DIR))
    sys.path += [path for path in plan["packages"] if path not in sys.path]
    free_names = [name for name in plan["free_names"] if name not in plan["implicit_modules"]]
    side = TestsSide(free_names, plan["source"], plan["alteration"])
    runner = PytestRunner(plan, side) if plan["tests"] else ScriptRunner(plan, side)
    write(output, f"\n{STARTED}\n".encode())

    report = dumps(runner.run()).replace(f"{WORK_DIR}/", "").encode().hex()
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
