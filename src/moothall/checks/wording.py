"""Checks on a draft's text."""

import unicodedata
from typing import Annotated, ClassVar

import regex
from pydantic import Field, PositiveInt, field_validator

from moothall.checks.check import Check
from moothall.client.work import Draft, Work
from moothall.protocol.terms import ContainsTerms, MaxWordsTerms, RegexTerms
from moothall.protocol.verdicts import Verdict
from moothall.reading.entries import options
from moothall.threads import in_thread

_SEARCH_SECONDS = 5

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


def _composed(text: str) -> str:
    """An accent may be typed as part of its letter or after it."""
    return unicodedata.normalize("NFC", text)


@options
class Contains(Check):
    """The draft contains this text."""

    key: ClassVar[str] = "contains"
    text: Annotated[str, Field(min_length=1)]
    """Case counts."""

    def terms(self) -> ContainsTerms:
        return ContainsTerms(check="contains", text=self.text)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if _composed(self.text) in _composed(draft.text):
            return Verdict("pass")
        return Verdict("reject", f"The draft must contain {self.text!r}.")


@options
class Regex(Check):
    """This regular expression matches somewhere in the draft."""

    key: ClassVar[str] = "regex"
    pattern: Annotated[str, Field(min_length=1)]
    """In Python's syntax."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}. Mend it") from None
        return pattern

    def terms(self) -> RegexTerms:
        return RegexTerms(check="regex", pattern=self.pattern)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        def search() -> object:
            return regex.search(
                _composed(self.pattern),
                _composed(draft.text),
                timeout=_SEARCH_SECONDS,
                concurrent=True,
            )

        try:
            found = await in_thread(search)
        except TimeoutError:
            return Verdict("inconclusive", "The search took too long. Simplify the expression.")
        if found:
            return Verdict("pass")
        return Verdict("reject", f"The draft must match the regular expression {self.pattern}")


@options
class MaxWords(Check):
    """The draft has at most this many words."""

    key: ClassVar[str] = "max_words"
    limit: PositiveInt
    """Each Chinese or Japanese character counts as one."""

    def terms(self) -> MaxWordsTerms:
        return MaxWordsTerms(check="max_words", limit=self.limit)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        count = sum(any(map(str.isalnum, word)) for word in _WORD.findall(draft.text))
        if count <= self.limit:
            return Verdict("pass")
        return Verdict("reject", f"The draft has {count} words, and may have {self.limit}.")
