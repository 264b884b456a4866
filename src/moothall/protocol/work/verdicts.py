"""A verdict: the outcome of one check on one draft."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from pydantic import AfterValidator, TypeAdapter
from pydantic.dataclasses import dataclass

from moothall.protocol.strings import Identifier
from moothall.protocol.values import STRICT, JsonObject, Share, Value
from moothall.protocol.work.authorship import Notes

Outcome = Literal["pass", "reject", "inconclusive"]
EvidenceKind = Literal["executed", "rule", "grounded", "agreed", "judged", "approved"]
Independence = Literal["same_owner", "other_owner", "operator"]
MODEL_EVIDENCE = ("agreed", "judged")
"""The kinds of evidence that a language model's calls give."""

_MAX_TESTS = 200


def _shorten_tests(tests: tuple[str, ...]) -> tuple[str, ...]:
    if len(tests) <= _MAX_TESTS:
        return tests
    return (*tests[: _MAX_TESTS - 1], f"{len(tests) - _MAX_TESTS + 1} more tests")


Tests = Annotated[tuple[str, ...], AfterValidator(_shorten_tests)]
"""The names of tests, cut to fit a receipt. The last one then counts those that are left out."""


class CommandRun(Value):
    """A command that a check ran on a change, and what the change did to its tests."""

    command: str
    fixed: Tests = ()
    """The tests that fail without the change, and pass with it."""
    still_failing: Tests = ()
    """The tests that failed before the change too, and were not held against it."""


@dataclass(frozen=True, config=STRICT)
class Verdict:
    """The outcome of one check on one draft.

    `inconclusive` means that the check could not tell, through no fault of the draft.
    """

    outcome: Outcome
    """`pass`, `reject` or `inconclusive`."""
    reason: str = ""
    """Why. The author of a rejected draft is told this, unless the check is hidden."""
    _: KW_ONLY
    evidence: str = ""
    """What the check saw, such as the output of a test run."""
    suggestion: str = ""
    """How the author might mend the draft."""
    sandbox: Identifier | None = None
    """The isolation that the draft ran under, if it ran."""
    unseen: Notes = ()
    """What the check did not read or run, such as a part of a file. It goes into the receipt."""
    model: Identifier | None = None
    """A model that the check ran itself, such as a classifier. Recorded calls name their own."""
    ran: CommandRun | None = None
    """The command that the check ran on a change. It goes into the receipt."""
    score: Share | None = None
    """How sure a pass is, from 0 to 1. A team can withhold an answer whose score is low."""
    abstains: bool = False
    """With `inconclusive`: the draft may go on, if an earlier check has passed it."""


VERDICT_ADAPTER = TypeAdapter(Verdict)

# What a model is asked for. The reason comes first so that the outcome can follow from it.
MODEL_VERDICT_SCHEMA: JsonObject = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "outcome": {"type": "string", "enum": ["pass", "reject"]},
        "suggestion": {"type": "string"},
    },
    "required": ["reason", "outcome"],
    "additionalProperties": False,
}
