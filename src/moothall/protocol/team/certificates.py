"""A certificate: a bound on how often one version of a team delivers a wrong answer."""

from typing import Final, Literal

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Digest, Share, Value

HOLDS_FOR: Final = "goals like the cases that it was tested on"


class Certificate(Value):
    """What a test on labelled cases has shown. A receipt's signature covers it."""

    id: Identifier
    wrong_at_most: Share
    """The most that the share of wrong answers among deliveries can be."""
    confidence: Share
    """How often a test like this one issues no certificate, if the true share is higher."""
    holds_for: Literal["goals like the cases that it was tested on"] = HOLDS_FOR
    threshold: Share
    """The lowest score with which an answer is delivered."""
    cases: int
    """How many different cases it was tested on."""
    cases_digest: Digest
    delivered: int
    """For how many of those an answer was delivered, at the threshold."""
    wrong: int
    """How many of those answers were wrong."""
    labelled_by: Identifier
    """The owner who ran the cases, and on whose word each answer was right or wrong."""
    time: int
    """When it was issued, in milliseconds since 1970, UTC."""

    def __str__(self) -> str:
        return (
            f"at most {self.wrong_at_most * 100:g}% of deliveries are wrong, with "
            f"{self.confidence * 100:g}% confidence, for goals like its {self.cases:,} cases"
        )
