"""Parse the harness's report. Only a signed one counts: output and exit status prove nothing."""

import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from moothall.checks.python_tests.harness.contract import BUSY, ENDED_EARLY, REPORT, STARTED
from moothall.checks.sandboxed import EVIDENCE_LIMIT
from moothall.formats.text import last_line, shorten
from moothall.protocol.work.verdicts import Verdict
from moothall.sandbox.program import ProgramResult

Answer = Sequence[str]
"""A function's name, and the source of its arguments and of the result that it gave for them."""


@dataclass(frozen=True)
class Report:
    """The verdict of one run of the tests, and what the harness saw the draft do."""

    verdict: Verdict
    loaded: list[str] = field(default_factory=list)
    """The draft's files that were run."""
    calls: list[str] = field(default_factory=list)
    """The plain arguments that the draft was called with, each as the source of a tuple."""
    answers: list[Answer] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)
    """The draft's operations that were handed a value of the tests, and reported a match."""
    has_cheated: bool = False
    """An object of the draft claimed to match any value."""


def parse_report(result: ProgramResult, key: str, test_file: str) -> Report:
    """Return the report that is signed with `key`, or else one that says why there is none."""
    lines = result.output.split("\n")
    printed = "\n".join(line for line in lines if not line.startswith((STARTED, BUSY, REPORT)))
    output = shorten(printed.replace(test_file, "tests.py").strip(), EVIDENCE_LIMIT)
    if STARTED not in lines:
        last = last_line(output) or result.exceeded_limit
        return Report(Verdict("inconclusive", f"The tests could not be started: {last}"))
    if result.exceeded_limit:
        reason = f"The tests were stopped at the limit of {result.exceeded_limit}."
        if BUSY in lines and result.exceeded_limit.endswith("seconds"):
            return Report(Verdict("inconclusive", f"{reason} {BUSY} Raise the check's `limits`."))
        return Report(Verdict("reject", reason))

    signed = list(filter(None, (_verified_payload(line, key) for line in lines)))
    if not signed or result.code:
        return Report(Verdict("reject", ENDED_EARLY, evidence=output))
    report = json.loads(signed[0].replace(test_file, "tests.py"))
    outcome, reason, evidence = report.pop("verdict")
    evidence = output if evidence is None else shorten(evidence, EVIDENCE_LIMIT)
    verdict = Verdict(outcome, reason, evidence=evidence)
    return Report(verdict, **report)


def _verified_payload(line: str, key: str) -> str | None:
    if not line.startswith(REPORT):
        return None
    signature, _, encoded = line.removeprefix(REPORT).strip().partition(" ")
    expected = hmac.new(key.encode(), encoded.encode(), "sha256").hexdigest()
    return bytes.fromhex(encoded).decode() if signature == expected else None
