"""Scorers. They see an answer only once its room has ended, so the team learns nothing of them."""

import inspect
import json
from collections.abc import Awaitable, Callable
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, NonNegativeFloat, ValidationInfo

from moothall import checks
from moothall.checks.check import Check
from moothall.checks.registry import CHECKS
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
from moothall.protocol.values import Json, Value, as_list
from moothall.protocol.work.verdicts import Outcome, Verdict
from moothall.runtime.moves.return_values import is_bool
from moothall.runtime.work import Draft
from moothall.threads import call_user_function

if TYPE_CHECKING:
    from moothall.evals.cases.case import Case

RunCheck = Callable[[Check], Awaitable[Verdict]]
"""Puts the answer to a check."""


class Score(Value):
    scorer: str
    outcome: Outcome
    value: float | None
    """From 0 to 1, unless it is inconclusive."""
    reason: str = ""


class Scorer(Options):
    key: ClassVar[str]

    @property
    def label(self) -> str:
        return self.key

    def validate_case(self, case: "Case") -> Check | None:
        """Raise a SetupError if it cannot score this case. Return the check that it will need."""
        if case.expected in (None, "", []):
            raise SetupError(f"The scorer {self.key} needs `expected`. Add it, or another `score`.")
        return None

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        raise NotImplementedError

    def _scored(self, value: float, least: float = 1, reason: str = "") -> Score:
        outcome: Outcome = "pass" if value >= least else "reject"
        return Score(scorer=self.label, outcome=outcome, value=round(value, 4), reason=reason)

    def _ruled(self, verdict: Verdict) -> Score:
        value = None if verdict.outcome == "inconclusive" else float(verdict.outcome == "pass")
        return Score(scorer=self.label, outcome=verdict.outcome, value=value, reason=verdict.reason)


class Exact(Scorer):
    """But for case, spacing, a full stop at the end, and how a number is written."""

    key: ClassVar[str] = "exact"

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        wanted = (case.expected, *as_list(case.expected))
        same_data = answer.data is not None and any(is_same_data(answer.data, e) for e in wanted)
        same_text = any(
            is_same_text(answer.text, text) for text in acceptable_answers(case.expected)
        )
        return self._scored(same_data or same_text)


class Numeric(Scorer):
    """The result that the answer marks or announces, or else the figure that it concludes with."""

    key: ClassVar[str] = "numeric"
    tolerance: NonNegativeFloat = Field(default=1e-6, kw_only=False)
    """As a share of the expected number."""

    def validate_case(self, case: "Case") -> None:
        super().validate_case(case)
        if None in map(find_result, acceptable_answers(case.expected)):
            raise SetupError(
                f"{case.expected!r:.60} is no number. Mend it, or name another scorer."
            )

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        given = find_result(answer.text, case.goal or "")
        if given is None:
            return self._scored(0, reason="It comes to no one number.")
        right = any(
            wanted is not None and is_same_result(given, wanted, case.goal or "", self.tolerance)
            for wanted in map(find_result, acceptable_answers(case.expected))
        )
        return self._scored(right, reason=f"It gives {given.value:f} {given.unit}".strip() + ".")


class F1(Scorer):
    """The overlap of words, without articles, punctuation and citations.

    An answer that denies or alters the expected one fails, however many words they share.
    """

    key: ClassVar[str] = "f1"
    threshold: Annotated[float, Field(gt=0, le=1)] = Field(default=0.6, kw_only=False)

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        goal = case.goal or ""
        scores = []
        for wanted in acceptable_answers(case.expected):
            overlap = word_overlap(answer.text, wanted)
            why = (
                find_contradiction(answer.text, wanted, goal) if overlap >= self.threshold else None
            )
            scores.append(self._scored(0 if why else overlap, self.threshold, why or ""))
        return max(scores, key=lambda score: score.value or 0)


class Tests(Scorer):
    """`expected` holds tests, which the answer's code passes."""

    key: ClassVar[str] = "tests"

    def validate_case(self, case: "Case") -> Check:
        super().validate_case(case)
        return checks.PythonTests(source="\n".join(acceptable_answers(case.expected)))

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        return self._ruled(await examine(self.validate_case(case)))


class CheckScorer(Scorer):
    check: Check

    @property
    def label(self) -> str:
        return self.check.label

    def validate_case(self, case: "Case") -> Check:
        return self.check

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        return self._ruled(await examine(self.check))


class FunctionScorer(Scorer):
    """It returns a bool, a Verdict, or a number from 0 to 1, of which 0.5 passes."""

    function: Callable[..., Any]

    @property
    def label(self) -> str:
        return getattr(self.function, "__name__", "function")

    def validate_case(self, case: "Case") -> None:
        return None

    async def score(self, answer: Draft, case: "Case", examine: RunCheck) -> Score:
        try:
            parameters = inspect.signature(self.function).parameters.values()
            wanted = sum(each.default is each.empty or each.name == "case" for each in parameters)
            value = await call_user_function(self.function, *(answer, case)[:wanted])
        except AssertionError as error:
            return self._ruled(Verdict("reject", describe_error(error)))
        except Exception as error:
            return self._ruled(Verdict("inconclusive", f"It raised {describe_error(error)}"))
        if is_bool(value) or (isinstance(value, Real) and 0 <= float(value) <= 1):
            return self._scored(float(value), 0.5)
        why = f"It returned {value!r:.40}. Return a bool, a Verdict or a number from 0 to 1."
        return self._ruled(value if isinstance(value, Verdict) else Verdict("inconclusive", why))


SCORERS: dict[str, type[Scorer | Check]] = {
    **{kind.key: kind for kind in (Exact, Numeric, F1, Tests)},
    **CHECKS,
}


def _read(given: Any, info: ValidationInfo) -> Scorer:
    """Text is `KIND`, `KIND=VALUE` or `FILE.py:NAME`."""
    if isinstance(given, str):
        kind, equals, value = given.strip().partition("=")
        if not equals and ".py:" in kind:
            given = load_object(kind, base_folder(info))
        else:
            given = {kind: value if equals else None}
    if not (isinstance(given, Scorer | Check) or callable(given)):
        given = parse_entry(given, info, SCORERS, "scorer")
    if isinstance(given, Scorer | Check):
        return CheckScorer(check=given) if isinstance(given, Check) else given
    return FunctionScorer(function=given)


Scorers = OneOrMore[Annotated[Any, BeforeValidator(_read)]]


def acceptable_answers(expected: Json) -> list[str]:
    """A list holds answers that are all acceptable."""
    return [
        e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in as_list(expected)
    ]
