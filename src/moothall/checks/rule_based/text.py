"""The `contains`, `regex` and `max_words` checks, which read a draft as a person would."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, ClassVar

import regex
from pydantic import Field, PositiveInt, field_validator

from moothall.checks.check import Check
from moothall.errors import SetupError
from moothall.formats.decoding import decode, is_document
from moothall.formats.documents.extract import artifact_text
from moothall.formats.text import unquoted_json
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.terms import ContainsTerms, MaxWordsTerms, RegexTerms
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft, Work
from moothall.threads import run_in_thread

_SEARCH_SECONDS = 5

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
# Nor do Thai and its neighbours, whose words have about five characters.
_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_GAPS = r"\s—…\u200b\u2800\u3164"  # the last three look like a space, or like nothing
_WORD = regex.compile(rf"[{_IDEOGRAPHS}]|[{_UNSPACED}]{{1,5}}|[^{_GAPS}{_IDEOGRAPHS}{_UNSPACED}]+")

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Other forms of a space, a hyphen or a Latin letter, such as no-break, full-width and bold ones.
_VARIANT = regex.compile(
    r"[^\P{Zs} ]|[\u2010\u2011\ufb00-\ufb06\uff01-\uff5e\U0001d400-\U0001d7ff]"
)
_BLANK = "\N{REPLACEMENT CHARACTER}"


def _compose_accents(text: str) -> str:
    """Join each accent to its letter, since it may also be typed after it."""
    return unicodedata.normalize("NFC", text)


def _normalise(text: str) -> str:
    """Return the text without invisible characters, and with ordinary ones for their variants."""
    visible = _INVISIBLE.sub("", text)
    ordinary = _VARIANT.sub(lambda found: unicodedata.normalize("NFKC", found[0]), visible)
    return _compose_accents(ordinary.replace("\N{HYPHEN}", "-"))


def _count_words(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in _WORD.findall(text))


def _strings_in(data: object) -> Iterator[str]:
    """Yield the strings among the values of JSON data, without JSON's escapes."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _strings_in(part)


def _attached_texts(draft: Draft) -> Iterator[str]:
    """Yield what is delivered with the draft's text, but does not appear in that text."""
    if data := unquoted_json(draft.text, draft.data):
        yield data
    yield from (string for string in _strings_in(draft.data) if string not in draft.text)
    for file in draft.artifacts:
        parts = (file.name, _searchable_text(file).strip())
        yield from (part for part in parts if part not in draft.text)


def _searchable_text(file: Artifact) -> str:
    if not is_document(file.content):
        return decode(file.content) or ""
    with suppress(SetupError):  # it holds no text
        return artifact_text(file)
    return ""


class Contains(Check):
    """The draft contains this text."""

    key: ClassVar[str] = "contains"
    text: Annotated[str, Field(min_length=1)] = Field(kw_only=False)
    """Case counts."""

    def terms(self) -> ContainsTerms:
        return ContainsTerms(check="contains", text=self.text)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if _normalise(self.text) in _normalise(draft.text):
            return Verdict("pass")
        return Verdict("reject", f"The draft must contain {self.text!r}.")


class Regex(Check):
    """This regular expression matches somewhere in the draft."""

    key: ClassVar[str] = "regex"
    pattern: Annotated[str, Field(min_length=1)] = Field(kw_only=False)
    """In Python's syntax."""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(
                f"{pattern!r} is not a regular expression: {error}. Correct it"
            ) from None
        return pattern

    def terms(self) -> RegexTerms:
        return RegexTerms(check="regex", pattern=self.pattern)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        try:
            return await run_in_thread(self._verdict_on, draft)
        except TimeoutError:
            return Verdict("inconclusive", "The search took too long. Simplify the expression.")

    def _verdict_on(self, draft: Draft) -> Verdict:
        requirement = f"The draft must match the regular expression {self.pattern}"
        if not self._matches(draft.text):
            return Verdict("reject", requirement)
        # A pattern may forbid something, which must not get by in the data, in a file or in
        # disguise. But one such as ^\d+$ fails at any addition. To tell them apart, the same
        # additions are tried with their characters blanked out.
        attached = "".join(f"\n{part}" for part in _attached_texts(draft))
        whole = _normalise(draft.text + attached)
        if self._matches(whole):
            return Verdict("pass")
        blanked = _VARIANT.sub(_BLANK, _INVISIBLE.sub(_BLANK, draft.text))
        if self._matches(blanked + regex.sub(r"\S", _BLANK, attached)):
            return Verdict(
                "reject", f"{requirement}\nIts data and files count, and so does disguised text."
            )
        return Verdict("pass")

    def _matches(self, text: str) -> bool:
        pattern = _compose_accents(self.pattern)
        return bool(
            regex.search(pattern, _compose_accents(text), timeout=_SEARCH_SECONDS, concurrent=True)
        )


class MaxWords(Check):
    """The draft has at most this many words."""

    key: ClassVar[str] = "max_words"
    limit: PositiveInt = Field(kw_only=False)
    """Each Chinese or Japanese character counts as one, and so do five of Thai."""

    def terms(self) -> MaxWordsTerms:
        return MaxWordsTerms(check="max_words", limit=self.limit)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        count = max(_count_words(draft.text), _count_words(" ".join(_strings_in(draft.data))))
        if count <= self.limit:
            return Verdict("pass")
        cause = f"The draft has {count} words, and the limit is {self.limit}."
        return Verdict("reject", cause, suggestion="Shorten it, by leaving details out.")
