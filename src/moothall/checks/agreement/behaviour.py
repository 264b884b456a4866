"""Run a program on inputs in the sandbox, and compare how two programs behaved."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moothall.checks.agreement import observer
from moothall.checks.agreement.observer import Outcome
from moothall.checks.sandboxed import SandboxedCheck
from moothall.sandbox import interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.program import Program
from moothall.sandbox.run import run_program

Behaviour = Mapping[str, Outcome]
"""What came of each input. Those that the program never got to are missing."""
_ENOUGH_VALUES = 3
_NOTHING = observer.outcome_of(None)


class Inputs(NamedTuple):
    """What all solutions to a question are called with."""

    written: Sequence[str]
    """By the asker or a model, and so meant to be valid."""
    varied: Sequence[str]
    """Made from those by rule. One that makes a program fail may well be invalid."""
    errors: Sequence[str] = ()
    """The exceptions that the request names. Raising one of these differs from any other error."""

    def differences(self, one: Behaviour, other: Behaviour) -> Iterator[str]:
        """Yield the inputs on which the two differ."""
        return (call for call, is_same in self._compare(one, other) if not is_same)

    def are_alike(self, one: Behaviour, other: Behaviour) -> bool:
        """Whether the two never differ, and do more than fail together or return one constant."""
        answered = sum(_is_value(one, call) and _is_value(other, call) for call in self.written)
        if answered < min(_ENOUGH_VALUES, len(self.written) / 2):
            return False
        results = {each.digest for each in one.values() if each.kind in ("value", "refusal")}
        may_be_constant = answered < _ENOUGH_VALUES and results != {_NOTHING.digest}
        return (len(results) > 1 or may_be_constant) and not any(self.differences(one, other))

    def count_compared(self, one: Behaviour, other: Behaviour) -> int:
        """Return for how many inputs both give a value."""
        calls = (*self.written, *self.varied)
        return sum(_is_value(one, call) and _is_value(other, call) for call in calls)

    def _compare(self, one: Behaviour, other: Behaviour) -> Iterator[tuple[str, bool]]:
        for call in (*self.written, *self.varied):
            has_values = _is_value(one, call) and _is_value(other, call)
            if has_values or (call in self.written and call in one and call in other):
                yield call, one[call].digest == other[call].digest


async def observe(
    check: SandboxedCheck,
    files: Mapping[str, bytes],
    inputs: Inputs,
    isolation: Isolation,
    *,
    is_script: bool,
) -> tuple[Behaviour, str]:
    """Return how the program behaves, under the check's limits, and all else that it printed."""
    calls = [*inputs.written, *inputs.varied]
    mark = secrets.token_hex(8)
    script = f"observer_{mark}.py"
    plan = {"inputs": calls, "errors": inputs.errors, "mark": mark, "is_script": is_script}
    python = await interpreter.find(check.interpreter, isolation)
    program = Program(
        command=(python.executable, "-I", "-B", "-X", "utf8", script),
        files=files,
        given={**check.given_files, script: Path(observer.__file__).read_bytes()},
        stdin=json.dumps(plan).encode(),
        interpreter=check.interpreter,
        limits=check.limits,
    )
    lines = (await run_program(program, isolation)).output.splitlines()
    outcomes = []
    with suppress(ValueError, TypeError):  # the program may have garbled a report
        for line in lines:
            if line.startswith(mark):
                outcomes.append(Outcome(*map(str, json.loads(line.removeprefix(mark)))))  # type: ignore[arg-type]
    rest = "\n".join(line for line in lines if line and mark not in line)
    return dict(zip(calls, outcomes, strict=False)), rest


def _is_value(behaviour: Behaviour, call: str) -> bool:
    return call in behaviour and behaviour[call].kind == "value"
