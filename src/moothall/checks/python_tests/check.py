"""Turn a run of the tests into a verdict."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, model_validator

from moothall.checks.python_tests.hard_coding.detect import reject_if_hard_coded
from moothall.checks.python_tests.report import Report, parse_report
from moothall.checks.python_tests.suite import Suite
from moothall.checks.sandboxed import SandboxedCheck
from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.text import read_text
from moothall.protocol.work.terms import PythonTestsTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft
from moothall.sandbox import interpreter
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.program import Program
from moothall.sandbox.run import run_program
from moothall.threads import run_in_thread

_HARNESS = Path(__file__).with_name("harness")
_CACHES = ("__pycache__", ".pytest_cache", ".git")
_OPERAND_STEPS = (1000, -1001)
"""Both ways, since an honest `(result - expected).max() < 0.01` fails in only one of them."""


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
            report = await self.run_suite(suite, files, isolation, hiding=self.path)
            verdict = report.verdict
            if verdict.outcome == "pass":
                verdict = replace(verdict, unseen=_never_loaded(files, report.loaded, suite))
        # An author cannot have copied what it never saw, so a table that fits it is a real one.
        if verdict.outcome != "pass" or self.hidden:
            return verdict
        # A specification that is given as an input is part of the request. Tests are not.
        documents = (text for text in draft.inputs.values() if "assert" not in text)
        request = "\n".join([draft.goal, draft.question, *documents])
        table = await run_in_thread(
            reject_if_hard_coded, files, report.calls, request, suite.source, report.answers
        )
        return table or verdict

    async def run_suite(
        self, suite: Suite, files: Mapping[str, bytes], isolation: Isolation, hiding: Path | None
    ) -> Report:
        """Run the tests in one process, and the draft in another. `hiding` is their file.

        If an object of the draft agreed with a value of theirs, see whether it agrees with any.
        """
        run_once = partial(self._run_once, suite, files, isolation, hiding)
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
        self,
        suite: Suite,
        files: Mapping[str, bytes],
        isolation: Isolation,
        hiding: Path | None,
        alteration: tuple[str, int] | None,
    ) -> Report:
        # Names that a draft cannot know, so that it cannot put files or modules in their place.
        tests = f"test_{secrets.token_hex(8)}.py"
        harness = f"harness_{secrets.token_hex(8)}"
        key = secrets.token_hex(16)
        python = await interpreter.find(self.interpreter, isolation)
        place = f"{_tests_folder(hiding, self.files)}{tests}"
        plan = {
            "key": key,
            "file": place,
            "alteration": alteration,
            "arguments": suite.arguments,
            "environment": dict(suite.environment),
            "stdin": suite.stdin,
            "source": suite.source,
            "tests": suite.tests,
            "free": suite.free_names,
            "imports": sorted(suite.imports),
            "meets": bool(suite.free_names) or "*" in suite.imports,
            "uses_solution": bool(suite.free_names or suite.imports & {"*", "solution"}),
            "tools": suite.implicit_modules,
            "tripwires": suite.tripwires,
            "packages": python.packages,
            "plugins": self.interpreter is not None,
        }
        given = {
            **_without_tests(hiding, self.given_files),
            **{
                f"{harness}/{file.relative_to(_HARNESS).as_posix()}": file.read_bytes()
                for file in _HARNESS.rglob("*.py")
            },
            place: b"",  # pytest wants a file
        }
        command = (
            python.executable,
            "-I",
            "-B",
            "-X",
            "utf8",
            f"{harness}/__main__.py",
            "runners.main",
        )
        stdin = json.dumps(plan).encode()
        program = Program(command, files, given, stdin, self.interpreter, self.limits)
        return parse_report(await run_program(program, isolation), key, tests)


def _tests_folder(tests: Path | None, given: Sequence[Path]) -> str:
    """Where the tests lie among the user's files, beside their data and their conftest.py."""
    for folder in (path.resolve() for path in given):
        if tests and tests.resolve().parent.is_relative_to(folder):
            return f"{tests.resolve().parent.relative_to(folder.parent).as_posix()}/"
    return ""


def _without_tests(
    tests: Path | None, given: Mapping[str, bytes | Path]
) -> dict[str, bytes | Path]:
    """The user's files, less the test file and what was compiled from it."""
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


def _never_loaded(files: Mapping[str, bytes], loaded: list[str], suite: Suite) -> tuple[str, ...]:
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
