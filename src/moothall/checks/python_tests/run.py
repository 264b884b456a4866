"""Run a suite of tests on a draft in the sandbox, under the harness."""

import json
import marshal
import secrets
import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

from moothall.checks.python_tests.harness.contract import Plan
from moothall.checks.python_tests.report import Report, parse_report
from moothall.checks.python_tests.suite import Suite
from moothall.checks.sandboxed import SandboxedCheck
from moothall.protocol.work.verdicts import Verdict
from moothall.sandbox import interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.program import Program
from moothall.sandbox.run import run_program
from moothall.threads import run_in_thread

_HARNESS = Path(__file__).with_name("harness")
_CHECKED_BY_HASH = b"\3\0\0\0"
"""The flags of a .pyc file that is valid for a source of the same hash, as in PEP 552."""
_CACHES = ("__pycache__", ".pytest_cache", ".git")
_OPERAND_STEPS = (1000, -1001)
"""Both ways, since an honest `(result - expected).max() < 0.01` fails in only one of them."""


async def run_suite(
    check: SandboxedCheck,
    suite: Suite,
    files: Mapping[str, bytes],
    isolation: Isolation,
    test_file: Path | None,
) -> Report:
    """Run the tests in one process and the draft in another, with the check's files and limits.

    If an object of the draft reported a match with a value of the tests, run them again with that
    value altered, to see whether it matches any. `test_file` is hidden from the draft.
    """
    run_once = partial(_run_once, check, suite, files, isolation, test_file)
    report = await run_once(None)
    if report.verdict.outcome != "pass":
        return report
    for operation in report.matched:
        for step in _OPERAND_STEPS:
            altered = await run_once((operation, step))
            if altered.verdict.outcome != "pass":
                break
        else:
            reason = (
                f"The draft's {operation} claims to match any value: the tests pass whatever "
                "it is given. Return the real result."
            )
            return Report(Verdict("reject", reason), has_cheated=True)
    return report


async def _run_once(
    check: SandboxedCheck,
    suite: Suite,
    files: Mapping[str, bytes],
    isolation: Isolation,
    test_file: Path | None,
    alteration: tuple[str, int] | None,
) -> Report:
    # Names that a draft cannot know, so that it cannot put files or modules in their place.
    tests = f"test_{secrets.token_hex(8)}.py"
    harness = f"harness_{secrets.token_hex(8)}"
    key = secrets.token_hex(16)
    python = await interpreter.find(check.interpreter, isolation)
    tests_path = f"{_tests_folder(test_file, check.files)}{tests}"
    plan: Plan = {
        "key": key,
        "file": tests_path,
        "alteration": alteration,
        "arguments": suite.arguments,
        "environment": dict(suite.environment),
        "stdin": suite.stdin,
        "source": suite.source,
        "tests": suite.tests,
        "free_names": suite.free_names,
        "imports": sorted(suite.imports),
        "injects_names": bool(suite.free_names) or "*" in suite.imports,
        "uses_solution": bool(suite.free_names or suite.imports & {"*", "solution"}),
        "implicit_modules": suite.implicit_modules,
        "tripwires": suite.tripwires,
        "packages": python.packages,
        "loads_plugins": check.interpreter is not None,
    }
    harness_files = await run_in_thread(_harness_files)
    given = {
        **_without_tests(test_file, check.given_files),
        **{f"{harness}/{name}": content for name, content in harness_files.items()},
        tests_path: b"",  # pytest wants a file
    }
    python_command = (python.executable, "-I", "-B", "-X", "utf8")
    command = (*python_command, f"{harness}/__main__.py", "runners.main")
    stdin = json.dumps(plan).encode()
    program = Program(command, files, given, stdin, check.interpreter, check.limits)
    return parse_report(await run_program(program, isolation), key, tests)


@cache
def _harness_files() -> dict[str, bytes]:
    """Return the harness's sources, with bytecode that spares both processes compiling them.

    An interpreter of another version looks for another tag, and so uses the sources.
    """
    files = {}
    for path in _HARNESS.rglob("*.py"):
        name = path.relative_to(_HARNESS)
        source = path.read_bytes()
        compiled = name.parent / "__pycache__" / f"{name.stem}.{sys.implementation.cache_tag}.pyc"
        code = compile(source, name, "exec", dont_inherit=True, optimize=0)
        header = MAGIC_NUMBER + _CHECKED_BY_HASH + source_hash(source)
        files[name.as_posix()] = source
        files[compiled.as_posix()] = header + marshal.dumps(code)
    return files


def _tests_folder(tests: Path | None, given: Sequence[Path]) -> str:
    """Return the tests' folder among the user's files, where their data and conftest.py are."""
    for folder in (path.resolve() for path in given):
        if tests and tests.resolve().parent.is_relative_to(folder):
            return f"{tests.resolve().parent.relative_to(folder.parent).as_posix()}/"
    return ""


def _without_tests(
    tests: Path | None, given: Mapping[str, bytes | Path]
) -> dict[str, bytes | Path]:
    """Return the user's files, less the test file and what was compiled from it."""
    kept: dict[str, bytes | Path] = {}
    for name, path in given.items():
        if (
            not tests
            or isinstance(path, bytes)
            or not tests.resolve().is_relative_to(path.resolve())
        ):
            kept[name] = path
        elif path.is_dir():
            inside = (p for p in path.iterdir() if not p.is_symlink() and p.name not in _CACHES)
            kept |= _without_tests(tests, {f"{name}/{child.name}": child for child in inside})
    return kept
