"""Turn a run of the tests into a verdict."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import KW_ONLY
from pathlib import Path
from typing import ClassVar

from moothall.checks.execution import EVIDENCE_LIMIT, Execution
from moothall.checks.python_tests.suite import Suite
from moothall.client.work import Draft
from moothall.errors import SetupError
from moothall.protocol.terms import PythonTestsTerms
from moothall.protocol.verdicts import Verdict
from moothall.reading.entries import options
from moothall.reading.paths import ExistingPath
from moothall.reading.text import read_text, shorten
from moothall.sandbox import interpreter
from moothall.sandbox.choice import Isolation
from moothall.sandbox.program import Exit, Program
from moothall.sandbox.run import run

_HARNESS = Path(__file__).with_name("harness.py")


@options
class PythonTests(Execution):
    """A pytest file, or a file of plain asserts, passes. The draft is importable as `solution`."""

    key: ClassVar[str] = "python_tests"
    path: ExistingPath | None = None
    """The file of tests."""
    _: KW_ONLY
    input: str | None = None
    """The input that holds the tests, in place of a path."""
    source: str | None = None
    """The tests themselves, in place of a path."""

    def __post_init__(self) -> None:
        if [self.path, self.input, self.source].count(None) != 2:
            raise SetupError("python_tests needs one of: a test file's path, `input` or `source`.")

    def terms(self) -> PythonTestsTerms:
        self.require_portable()
        source = read_text(self.path) if self.path else self.source
        return PythonTestsTerms(check="python_tests", source=source, input=self.input)

    def fingerprint(self) -> object:
        return [super().fingerprint(), self.path and read_text(self.path)]

    @property
    def reads(self) -> str | None:
        return self.input

    def vet(self, inputs: Mapping[str, str]) -> None:
        self._suite(inputs)

    def _suite(self, inputs: Mapping[str, str]) -> Suite:
        if self.path:
            return Suite.parse(read_text(self.path), str(self.path))
        if self.source is not None:
            return Suite.parse(self.source, "The tests' source")
        if self.input is None or self.input not in inputs:
            raise SetupError(f"The tests are missing. Give the input '{self.input}'.")
        return Suite.parse(inputs[self.input], f"The input '{self.input}'")

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        suite = self._suite(draft.inputs)
        if isolation == "monty":
            from moothall.checks.python_tests.monty import run_in_monty

            return await run_in_monty(suite, files, self.limits)

        # Names that a draft cannot know, so that it cannot put files or modules in their place.
        word, tests = secrets.token_hex(16), f"test_{secrets.token_hex(8)}.py"
        harness = f"harness_{tests}"
        python = await interpreter.find(self.interpreter, isolation)
        plan = {
            "word": word,
            "file": tests,
            "tests": suite.tests,
            "free": suite.free,
            "meets": bool(suite.free) or "*" in suite.imports,
            "uses_solution": bool(suite.free or suite.imports & {"*", "solution"}),
            "tripwires": suite.tripwires,
            "packages": python.packages,
            "plugins": self.interpreter is not None,
        }
        given = {**self.given, tests: suite.source.encode(), harness: _HARNESS.read_bytes()}
        command = (python.executable, "-I", "-B", "-X", "utf8", harness)
        program = Program(
            command, files, given, json.dumps(plan).encode(), self.interpreter, self.limits
        )
        return _verdict(await run(program, isolation), word, tests)


def _verdict(ended: Exit, word: str, file: str) -> Verdict:
    """Only what the harness says after the secret word counts. Output and exit status do not."""
    lines = ended.output.replace(file, "tests.py").split("\n")
    reports = [json.loads(line.removeprefix(word)) for line in lines if line.startswith(word)]
    output = shorten("\n".join(line for line in lines if word not in line).strip(), EVIDENCE_LIMIT)
    if not reports:
        last = output.rpartition("\n")[2] or ended.exceeded
        return Verdict("inconclusive", f"The tests could not be started: {last}")
    if ended.exceeded:
        return Verdict("reject", f"The tests were stopped at the limit of {ended.exceeded}.")
    if len(reports) != 2 or ended.code:
        return Verdict("reject", "The draft ended the run before the tests had.", evidence=output)
    outcome, reason, evidence = reports[1]
    return Verdict(outcome, reason, evidence=shorten(evidence, EVIDENCE_LIMIT))
