"""Run the user's tests on a draft, and turn the result into a verdict."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, model_validator

from moothall.checks.python_tests.hard_coding.detect import reject_if_hard_coded
from moothall.checks.python_tests.report import Report
from moothall.checks.python_tests.run import run_suite
from moothall.checks.python_tests.suite import Suite
from moothall.checks.sandboxed import SandboxedCheck
from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.decoding import read_text
from moothall.protocol.work.terms import PythonTestsTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.sandbox.isolation import Isolation
from moothall.threads import run_in_thread

_NOT_IN_A_WORKSPACE = (
    "python_tests checks a program by itself, and not a change to a workspace. Use "
    "`command: pytest -q`, or the template `fix`."
)


class PythonTests(SandboxedCheck):
    """A pytest file, or a file of plain asserts, passes. The draft is importable as `solution`."""

    key: ClassVar[str] = "python_tests"
    path: ExistingPath | None = Field(default=None, kw_only=False)
    """The file of tests."""
    input: str | None = None
    """The input that holds the tests, in place of a path."""
    source: str | None = None
    """The tests themselves, in place of a path."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if [self.path, self.input, self.source].count(None) != 2:
            raise SetupError("python_tests needs one of: a test file's path, `input` or `source`.")
        return self

    def terms(self) -> PythonTestsTerms:
        self.require_portable()
        source = read_text(self.path) if self.path else self.source
        return PythonTestsTerms(check="python_tests", source=source, input=self.input)

    def fingerprint(self) -> object:
        return [super().fingerprint(), self.path and read_text(self.path)]

    @property
    def reads(self) -> str | None:
        return self.input

    def validate_inputs(self, inputs: Mapping[str, str]) -> None:
        self._suite(inputs)

    def _suite(self, inputs: Mapping[str, str]) -> Suite:
        if self.path:
            return Suite.parse_and_validate(read_text(self.path), str(self.path))
        if self.source is not None:
            return Suite.parse_and_validate(self.source, "The tests' source")
        if self.input is None or self.input not in inputs:
            raise SetupError(f"The tests are missing. Give the input '{self.input}'.")
        return Suite.parse_and_validate(inputs[self.input], f"The input '{self.input}'")

    async def prepare(self, resources: RunResources) -> None:
        if resources.has_workspace:
            raise SetupError(_NOT_IN_A_WORKSPACE)
        await super().prepare(resources)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if work.context.copy:
            raise SetupError(_NOT_IN_A_WORKSPACE)
        return await super().examine(draft, work)

    async def execute(
        self, files: Mapping[str, bytes], draft: Draft, isolation: Isolation
    ) -> Verdict:
        suite = self._suite(draft.inputs)
        if isolation == "monty":
            from moothall.checks.python_tests.monty import run_in_monty

            verdict = await run_in_monty(suite, files, self.limits)
            report = Report(
                verdict, calls=suite.literal_calls(), answers=[*suite.literal_answers()]
            )
        else:
            report = await run_suite(self, suite, files, isolation, test_file=self.path)
            verdict = report.verdict
            if verdict.outcome == "pass":
                verdict = replace(verdict, unseen=_never_loaded(files, report.loaded, suite))
        # An author cannot have copied what it never saw, so a table that fits it is a real one.
        if verdict.outcome != "pass" or self.hidden:
            return verdict
        # A specification that is given as an input is part of the request. Tests are not.
        documents = (text for text in draft.inputs.values() if "assert" not in text)
        request = "\n".join([draft.goal, draft.question, *documents])
        rejection = await run_in_thread(
            reject_if_hard_coded, files, report.calls, request, suite.source, report.answers
        )
        return rejection or verdict


def _never_loaded(files: Mapping[str, bytes], loaded: list[str], suite: Suite) -> tuple[str, ...]:
    """Name, for the verdict's `unseen`, the draft's Python files that the tests did not run."""
    # The main file may be there twice, under the draft's name for it and as solution.py.
    contents = {files[name] for name in loaded if name in files}
    names = [
        name
        for name, content in files.items()
        if name.endswith(".py") and content.strip() and content not in contents
    ]
    if "subprocess" in suite.imports:  # what the tests start by name, they run themselves
        names = [name for name in names if Path(name).stem not in suite.source]
    return tuple(f"{name}, which the tests never loaded" for name in sorted(names))
