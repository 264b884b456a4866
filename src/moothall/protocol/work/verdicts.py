"""A verdict: the outcome of one check on one draft."""

from dataclasses import KW_ONLY
from typing import Literal

from pydantic import TypeAdapter
from pydantic.dataclasses import dataclass

from moothall.protocol.strings import Identifier
from moothall.protocol.values import STRICT, JsonObject
from moothall.protocol.work.authorship import Notes

Outcome = Literal["pass", "reject", "inconclusive"]
EvidenceKind = Literal["executed", "rule", "grounded", "judged", "approved"]
Independence = Literal["same_owner", "other_owner", "operator"]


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
