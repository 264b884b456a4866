"""What to leave out of a request that a server has refused.

Servers differ in what they take, and few say so beforehand. A refused request costs nothing, so it
is sent again without the part that the server names, or else without each doubtful part in turn.
"""

import re
from collections.abc import Collection
from typing import Literal

from pydantic_ai import exceptions as errors

from moothall.models.providers import is_filtered, searchable_message

Feature = Literal["old cap field", "cache", "cap", "schema", "pdfs", "pictures"]

_NAMED_BY: dict[Feature, str] = {
    "old cap field": r"use .?max_completion_tokens|max_tokens.{0,30}(not supported|unsupported)",
    "cache": r"cache_control|prompt_cache|cache.?point",
    "cap": r"max\w*tokens|(maximum|completion|output) tokens|context (length|size|window)"
    r"|request too large",
    "schema": r"schema|response_format|output_config|grammar|structured output",
    "pdfs": r"pdf|\bfile\b|input_file|\bdocuments?\b|invalid message format",
    "pictures": r"image|\bvision|multi.?modal",
}
"""Those whose loss matters least come first."""
_GUESSES: tuple[Feature, ...] = ("cap", "schema", "pdfs", "pictures")
_UNSUPPORTED = r"(not |un|that )support|too large|fewer max_tokens"
"""llama.cpp answers so with 500, OpenRouter with 402 and 404, and OpenAI with 429."""


class Fallbacks:
    """Those of one call."""

    def __init__(self) -> None:
        self._named: set[Feature] = set()
        self._guess: set[Feature] = set()
        self._guessed: set[Feature] = set()
        self.last_refusal: Exception | None = None
        self.is_guessing = False
        """Whether the last refusal named no feature."""

    @property
    def dropped(self) -> frozenset[Feature]:
        return frozenset(self._named | self._guess)

    def drop_one(self, error: Exception, sent: Collection[Feature]) -> bool:
        """Give up one of the features that were sent. False if that cannot help."""
        words = searchable_message(error)
        is_refusal = _is_refusal(error)
        if is_filtered(error) or not (is_refusal or re.search(_UNSUPPORTED, words)):
            return False
        self.last_refusal = error
        self.is_guessing = False
        if isinstance(error, errors.ModelContextWindowExceededError):
            return "cap" in sent and self._name("cap")
        for feature, pattern in _NAMED_BY.items():
            if feature in sent and re.search(pattern, words):
                return self._name(feature)
        untried = [f for f in _GUESSES if f in sent and f not in self._guessed]
        if not (is_refusal and untried):
            return False
        self.is_guessing = True
        self._guess = {untried[0]}
        self._guessed |= self._guess
        return True

    def _name(self, feature: Feature) -> bool:
        """The complaint has changed, so a guess that was being tried was right."""
        self._named |= {feature, *self._guess}
        return True


def _is_refusal(error: Exception) -> bool:
    if isinstance(error, errors.ModelAuthenticationError | errors.ModelNotFoundError):
        return False
    # A provider's SDK raises plain errors for a schema that it cannot convert.
    before_sending = errors.UserError | ValueError | TypeError
    return isinstance(error, errors.ModelRequestRejectedError | before_sending)
