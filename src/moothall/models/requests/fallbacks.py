"""Choose what to leave out of a request that a server has refused.

Servers differ in what they take, and few say so beforehand. A refused request costs nothing, so it
is sent again without the feature that the server names, or else without each doubtful one in turn.
"""

import re
from collections.abc import Collection
from typing import Literal

from pydantic_ai import exceptions as errors

from moothall.models.requests.failures import is_filtered, searchable_message

Feature = Literal["old cap field", "cache", "cap", "schema", "thinking", "pdfs", "pictures"]

_PATTERNS_BY_FEATURE: dict[Feature, str] = {
    "old cap field": r"use .?max_completion_tokens|max_tokens.{0,30}(not supported|unsupported)",
    "cache": r"cache_control|prompt_cache|cache.?point",
    "cap": r"max\w*tokens|(maximum|completion|output) tokens|context (length|size|window)"
    r"|request too large",
    "schema": r"schema|response_format|output_config|grammar|structured output",
    "thinking": r"reasoning|think",
    "pdfs": r"pdf|\bfile\b|input_file|\bdocuments?\b|invalid message format",
    "pictures": r"image|\bvision|multi.?modal",
}
"""How servers name each feature. Those whose loss matters least come first."""
_GUESSES: tuple[Feature, ...] = ("cap", "schema", "thinking", "pdfs", "pictures")
_UNSUPPORTED = r"(not |un|that )support|too large|fewer max_tokens"
"""A refusal under another status: llama.cpp's 500, OpenRouter's 402 and 404, OpenAI's 429."""


class Fallbacks:
    """The features that one call has given up so far."""

    def __init__(self) -> None:
        self._named: set[Feature] = set()
        self._guess: set[Feature] = set()
        """The one feature, if any, that is left out on trial."""
        self._guessed: set[Feature] = set()
        self.last_refusal: Exception | None = None
        self.is_guessing = False
        """Whether the last refusal named no feature."""

    @property
    def dropped(self) -> frozenset[Feature]:
        return frozenset(self._named | self._guess)

    def drop_one(self, error: Exception, sent: Collection[Feature]) -> bool:
        """Give up one of the features that were sent. Return False if that cannot help."""
        message = searchable_message(error)
        is_refusal = _is_refusal(error)
        if is_filtered(error) or not (is_refusal or re.search(_UNSUPPORTED, message)):
            return False
        self.last_refusal = error
        self.is_guessing = False
        if isinstance(error, errors.ModelContextWindowExceededError):
            return "cap" in sent and self._drop_named("cap")
        for feature, pattern in _PATTERNS_BY_FEATURE.items():
            if feature in sent and re.search(pattern, message):
                return self._drop_named(feature)
        untried = [each for each in _GUESSES if each in sent and each not in self._guessed]
        if not (is_refusal and untried):
            return False
        self.is_guessing = True
        self._guess = {untried[0]}
        self._guessed |= self._guess
        return True

    def _drop_named(self, feature: Feature) -> bool:
        """Drop the feature for good. The complaint has changed, so the current guess was right."""
        self._named |= {feature, *self._guess}
        return True


def _is_refusal(error: Exception) -> bool:
    if isinstance(error, errors.ModelAuthenticationError | errors.ModelNotFoundError):
        return False
    # A provider's SDK raises plain errors for a schema that it cannot convert.
    before_sending = errors.UserError | ValueError | TypeError
    return isinstance(error, errors.ModelRequestRejectedError | before_sending)
