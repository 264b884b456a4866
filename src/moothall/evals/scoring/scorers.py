"""The scorers of evals, and parsing the option `score`.

A scorer sees an answer only once its room has ended, so the team learns nothing of what it holds.
"""

import inspect
from collections.abc import Awaitable, Callable
from numbers import Real
from typing import Annotated, Any, ClassVar, Protocol

from pydantic import BeforeValidator, Field, NonNegativeFloat, ValidationInfo

from moothall import checks
from moothall.checks.check import Check
from moothall.checks.entries import CHECKS
from moothall.config.entries import parse_entry
from moothall.config.options import OneOrMore, Options
from moothall.config.paths import base_folder
from moothall.config.user_code import load_object
from moothall.errors import SetupError, describe_error
from moothall.evals.scoring.matching import (
    find_contradiction,
    is_same_data,
    is_same_result,
    is_same_text,
    word_overlap,
)
from moothall.parsing.quantities import find_result
from moothall.protocol.values import Json, Value, as_list, json_text
from moothall.protocol.work.verdicts import Outcome, Verdict
from moothall.runtime.moves.return_values import is_bool
from moothall.runtime.work import Draft
from moothall.threads import call_user_function

RunCheck = Callable[[Check], Awaitable[Verdict]]
"""Runs a check on the answer that is being scored."""


class ScoredCase(Protocol):
    """What scorers read of a `Case`, which itself holds scorers."""

    @property
    def goal(self) -> str: ...

    @property
    def expected(self) -> Json: ...


class Score(Value):
    """One scorer's finding on one answer."""

    scorer: str
    outcome: Outcome
    value: float | None
    """From 0 to 1, unless it is inconclusive."""
    reason: str = ""


class Scorer(Options):
    """The base class of scorers."""

    key: ClassVar[str]
    """Its name in `--score`."""

    @property
    def label(self) -> str:
        return self.key

    def validate_case(self, case: ScoredCase) -> Check | None:
        """Raise a SetupError if this case cannot be scored. Return the check it takes, if any."""
        if case.expected in (None, "", []):
            raise SetupError(f"The scorer {self.key} needs `expected`. Add it, or another `score`.")
        return None

    async def score(self, answer: Draft, case: ScoredCase, run_check: RunCheck) -> Score:
        """Score the answer. By default, run the check that `validate_case` returns."""
        check = self.validate_case(case)
        assert check is not None
        return self._from_verdict(await run_check(check))

    def _from_value(self, value: float, threshold: float = 1, reason: str = "") -> Score:
        outcome: Outcome = "pass" if value >= threshold else "reject"
        return Score(scorer=self.label, outcome=outcome, value=round(value, 4), reason=reason)

    def _from_verdict(self, verdict: Verdict) -> Score:
        value = None if verdict.outcome == "inconclusive" else float(verdict.outcome == "pass")
        return Score(scorer=self.label, outcome=verdict.outcome, value=value, reason=verdict.reason)


class Exact(Scorer):
    """Passes the expected answer, whatever its case, spacing, last full stop or number format."""

    key: ClassVar[str] = "exact"

    async def score(self, answer: Draft, case: ScoredCase, run_check: RunCheck) -> Score:
        wanted = (case.expected, *as_list(case.expected))
        same_data = answer.data is not None and any(is_same_data(answer.data, e) for e in wanted)
        texts = acceptable_answers(case.expected)
        same_text = any(is_same_text(answer.text, text) for text in texts)
        return self._from_value(same_data or same_text)


class Numeric(Scorer):
    """Compares the result that the answer marks or announces, or else its concluding figure."""

    key: ClassVar[str] = "numeric"
    tolerance: NonNegativeFloat = Field(default=1e-6, kw_only=False)
    """As a share of the expected number."""

    def validate_case(self, case: ScoredCase) -> None:
        super().validate_case(case)
        if None in map(find_result, acceptable_answers(case.expected)):
            raise SetupError(
                f"{case.expected!r:.60} is no number. Mend it, or name another scorer."
            )

    async def score(self, answer: Draft, case: ScoredCase, run_check: RunCheck) -> Score:
        given = find_result(answer.text, case.goal)
        if given is None:
            return self._from_value(0, reason="It comes to no one number.")
        right = any(
            wanted is not None and is_same_result(given, wanted, case.goal, self.tolerance)
            for wanted in map(find_result, acceptable_answers(case.expected))
        )
        return self._from_value(
            right, reason=f"It gives {given.value:f} {given.unit}".strip() + "."
        )


class F1(Scorer):
    """Scores the overlap of words, without articles, punctuation and citations.

    An answer that denies or alters the expected one fails, however many words they share.
    """

    key: ClassVar[str] = "f1"
    threshold: Annotated[float, Field(gt=0, le=1)] = Field(default=0.6, kw_only=False)

    async def score(self, answer: Draft, case: ScoredCase, run_check: RunCheck) -> Score:
        scores = []
        for wanted in acceptable_answers(case.expected):
            overlap = word_overlap(answer.text, wanted)
            why = None
            if overlap >= self.threshold:
                why = find_contradiction(answer.text, wanted, case.goal)
            scores.append(self._from_value(0 if why else overlap, self.threshold, why or ""))
        return max(scores, key=lambda score: score.value or 0)


class Tests(Scorer):
    """Passes an answer whose code passes the tests in `expected`."""

    key: ClassVar[str] = "tests"

    def validate_case(self, case: ScoredCase) -> Check:
        super().validate_case(case)
        return checks.PythonTests(source="\n".join(acceptable_answers(case.expected)))


class CheckScorer(Scorer):
    """Passes an answer that passes a check."""

    check: Check

    @property
    def label(self) -> str:
        return self.check.label

    def validate_case(self, case: ScoredCase) -> Check:
        return self.check


class FunctionScorer(Scorer):
    """Calls a user's function for a bool, a Verdict or a share, of which 0.5 passes."""

    function: Callable[..., Any]

    @property
    def label(self) -> str:
        return getattr(self.function, "__name__", "function")

    def validate_case(self, case: ScoredCase) -> None:
        return None

    async def score(self, answer: Draft, case: ScoredCase, run_check: RunCheck) -> Score:
        try:
            parameters = inspect.signature(self.function).parameters.values()
            # A second parameter with a default is an option, unless it is named `case`.
            wanted = sum(each.default is each.empty or each.name == "case" for each in parameters)
            value = await call_user_function(self.function, *(answer, case)[:wanted])
        except AssertionError as error:
            return self._from_verdict(Verdict("reject", describe_error(error)))
        except Exception as error:
            return self._from_verdict(Verdict("inconclusive", f"It raised {describe_error(error)}"))
        if is_bool(value) or (isinstance(value, Real) and 0 <= float(value) <= 1):
            return self._from_value(float(value), 0.5)
        if isinstance(value, Verdict):
            return self._from_verdict(value)
        why = f"It returned {value!r:.40}. Return a bool, a Verdict or a number from 0 to 1."
        return self._from_verdict(Verdict("inconclusive", why))


SCORERS: dict[str, type[Scorer | Check]] = {
    **{kind.key: kind for kind in (Exact, Numeric, F1, Tests)},
    **CHECKS,
}


def _parse_scorer(given: Any, info: ValidationInfo) -> Scorer:
    """Parse a scorer, a check, a function, an entry, `KIND`, `KIND=VALUE` or `FILE.py:NAME`."""
    if isinstance(given, str):
        kind, equals, value = given.strip().partition("=")
        if not equals and ".py:" in kind:
            given = load_object(kind, base_folder(info))
        else:
            given = {kind: value if equals else None}
    if not (isinstance(given, Scorer | Check) or callable(given)):
        given = parse_entry(given, info, SCORERS, "scorer")
    if isinstance(given, Check):
        return CheckScorer(check=given)
    return given if isinstance(given, Scorer) else FunctionScorer(function=given)


Scorers = OneOrMore[Annotated[Any, BeforeValidator(_parse_scorer)]]


def acceptable_answers(expected: Json) -> list[str]:
    """Return `expected` as texts. If it is a list, each item is an acceptable answer."""
    return [e if isinstance(e, str) else json_text(e) for e in as_list(expected)]
