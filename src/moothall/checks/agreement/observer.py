"""Call a solution on each input, in the sandbox, and print what came of each call.

It runs as a script beside solution.py, with the standard library alone, and reads its plan from
stdin. It judges nothing and holds no other solution's results, so a draft gains nothing by
tampering with it.
"""

import ast
import contextlib
import decimal
import enum
import hashlib
import inspect
import io
import itertools
import json
import linecache
import numbers
import re
import runpy
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

MAIN_FILE = "solution.py"
_SECONDS_PER_INPUT = 1
"""For both of its calls."""
_MAX_TIMEOUTS = 3
_MAX_ITEMS = 10_000
"""Of a generator, which may be endless."""
_MAX_SHOWN = 200


class Outcome(NamedTuple):
    """What came of one call."""

    kind: Literal["value", "refusal", "crash", "unknown"]
    """A refusal is an error that the solution raised on purpose."""
    digest: str = ""
    """The same for equal values. For an error, its name if the request speaks of that."""
    shown: str = ""


class _Timeout(BaseException):
    """A call took too long. No `except Exception` of a solution's catches it."""


class _Opaque(Exception):
    """A value shows too little of itself to be compared."""


def outcome_of(value: object) -> Outcome:
    try:
        text = json.dumps(_comparable(value))
    except (_Opaque, RecursionError):
        return Outcome("unknown")
    shown = text if " object at 0x" in repr(value) else repr(value)
    return Outcome("value", hashlib.sha256(text.encode()).hexdigest()[:16], shown[:_MAX_SHOWN])


def _comparable(value: Any) -> object:
    """Return JSON that is the same for values which mean the same, such as (1, 2) and [1.0, 2]."""
    match value:
        case enum.Enum():
            return value.name
        case str() | None:
            return value
        case numbers.Integral():
            return int(value) if abs(int(value)) < 10**100 else {"whole": hex(int(value))}
        case numbers.Real() | decimal.Decimal():
            near = float(value) if value % 1 == 0 else float(f"{float(value):.10g}")
            return int(near) if near.is_integer() else near
        case Mapping():
            return {"mapping": [_comparable(item) for item in value.items()]}
        case Set():
            return {"set": sorted(json.dumps(_comparable(item)) for item in value)}
        case list() | tuple() | range():
            return [_comparable(item) for item in value]
    if type(value).__module__ == Path(MAIN_FILE).stem:  # each solution names its fields its own way
        fields = [each for name, each in getattr(value, "__dict__", {}).items() if name[0] != "_"]
        if fields:
            return _comparable(fields)
    elif hasattr(value, "tolist"):  # an array, whose text leaves most of it out
        return _comparable(value.tolist())
    elif " at 0x" not in repr(value):
        return {"text": repr(value)}
    raise _Opaque


def _call(source: str, names: dict[str, Any]) -> object:
    """Run an input. If its last call returns None, return what it printed and its arguments."""
    *setup, last = ast.parse(source).body
    assert isinstance(last, ast.Expr)
    scope = dict(names)
    printed = io.StringIO()

    def evaluate(node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), "input", "eval"), scope)

    with contextlib.redirect_stdout(printed):
        exec(compile(ast.Module(setup, []), "input", "exec"), scope)
        arguments = []
        if isinstance(call := last.value, ast.Call):
            arguments = scope["_arguments"] = evaluate(
                ast.copy_location(ast.List(call.args, ast.Load()), call)
            )
            call.args = [ast.Starred(ast.Name("_arguments", ast.Load()), ast.Load())]
        before = repr(arguments)
        value = evaluate(ast.fix_missing_locations(last).value)
        if inspect.iscoroutine(value):
            import asyncio

            value = asyncio.run(value)
        if isinstance(value, Iterator):
            value = list(itertools.islice(value, _MAX_ITEMS))
    if value is None and repr(arguments) != before:
        return {"changed its arguments to": arguments}
    if value is None and printed.getvalue():
        return {"printed": printed.getvalue().strip()}
    return value


def _observe(source: str, names: dict[str, Any], named_errors: list[str]) -> Outcome:
    """Make the call twice, since a result that is random or tells the time cannot be compared."""
    try:
        with _time_limit():
            first, second = (outcome_of(_call(source, names)) for _ in range(2))
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        line = linecache.getline(place.filename, place.lineno or 0)
        is_on_purpose = Path(place.filename).name == MAIN_FILE and re.search(r"\braise\b", line)
        shown = f"{type(error).__name__}: {error}"[:_MAX_SHOWN]
        named = (kind.__name__ for kind in type(error).__mro__ if kind.__name__ in named_errors)
        return Outcome("refusal" if is_on_purpose else "crash", next(named, ""), shown)
    return first if first.digest == second.digest else Outcome("unknown")


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """Limit the CPU's time, and not the clock's, so that a busy machine changes no outcome."""

    def expire(*_: object) -> NoReturn:
        raise _Timeout

    if sys.platform == "win32":  # there, only the sandbox's own limit holds
        yield
        return
    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_PER_INPUT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _run_script(stdin: str = "") -> None:
    sys.stdin = io.StringIO(stdin)
    sys.argv = [MAIN_FILE]
    try:
        runpy.run_path(MAIN_FILE, run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise


def main() -> None:
    plan = json.load(sys.stdin)
    report = sys.stdout
    sys.path.insert(0, str(Path.cwd()))
    names: dict[str, Any] = {"run": _run_script}
    if not plan["is_script"]:
        with contextlib.redirect_stdout(io.StringIO()):
            names = vars(__import__(Path(MAIN_FILE).stem))
    timeouts = 0
    for source in plan["inputs"]:
        try:
            outcome = _observe(source, names, plan["errors"])
        except _Timeout:
            outcome = Outcome("crash", shown="a timeout")
            timeouts += 1
        print(f"\n{plan['mark']}{json.dumps(outcome)}", file=report, flush=True)
        if timeouts == _MAX_TIMEOUTS:
            return


if __name__ == "__main__":
    main()
