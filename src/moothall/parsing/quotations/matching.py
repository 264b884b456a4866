"""Find the quotations in a text, and check whether a passage really holds one.

Both texts are compared as runs of letters, so that case, punctuation and line breaks do not matter.
A match must still start and end at the edges of words.
"""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from moothall.formats.text import collapse_spaces
from moothall.parsing.languages import detect_language
from moothall.parsing.quotations.elisions import drops_negation, keeps_meaning

_MARKS = ("“”", "„“", "„”", "””", "«»", "»«", "»»", "‹›", "›‹", "‚‘", "「」", "『』", "｢｣")
_MORE_MARKS = ("〝〞", "〝〟", "＂＂", '“"', "‟”", "﹁﹂")
_APOSTROPHE = r"(?<=[^\W\d])['’](?=[^\W\d\u3040-\u9fff])"
_CLIPPED_WORD = r"(?:\d\d(?:s|\b(?![ ]\w+['’]))|(?i:tis|twas|em|n|til|cause|s|t)\b)"

QUOTATION = "|".join(
    [
        r'(?<!\d)"[^"“]+["”]',  # after a digit it means inches
        *(f"{pair[0]}[^{pair}]+{pair[1]}" for pair in (*_MARKS, *_MORE_MARKS)),
        # A single mark is an apostrophe inside a word, after one, and before one such as '90s.
        rf"(?<![^\W\u3040-\u9fff])(?<![.)\]])['‘](?!\s|{_CLIPPED_WORD})"  # the opening mark
        rf"(?:[^'‘’\n]|{_APOSTROPHE}|\n(?!\n))+"  # the words, within one paragraph
        r"(?<!\s)['’](?![^\W\u3040-\u9fff])",  # the closing mark
    ]
)
"""A pattern for a quotation with its marks, each of which is one character."""

_ENTITY = re.compile(r"&(?!amp;)#?\w+;")
"""An escaped ampersand is left, since it may be part of a cited address."""
_MARKED_UP = re.compile(
    r"(?<!`)``(?!`)([^`]+?)(?:''|\"(?![^`\n]*``(?!\w)))"  # ``words''
    r"|(?<![`\w])`(?=\w)([^`'\n]+)'(?![^`\n]*`(?!\w)|\w)"  # `words'
    r"|\\(?:enquote|say|textquote)\*?\{([^{}]+)\}"  # \enquote{words}
    r"|\\textquotedblleft\b(?:\{\})?([^\\]+)\\textquotedblright\b(?:\{\})?"
    r"|(?i:<q\b[^<>]*>([^<]+)</q>|<blockquote\b[^<>]*>(?:\s*<p>)?([^<]+))"
)
"""A quotation in LaTeX or HTML. Backticks that are closed by backticks hold code."""
_ATTRIBUTION = re.compile(
    r"(?i)\b(?:sa(?:ys?|id|ying)|(?<!so-)call\w*|describ\w+|wr[io]t\w+|t(?:ells?|old)|quot\w+|words?"
    r"|(?:term|label|dub|deem|rate|state|note|report|declar|claim|repl|answer|admit|mark|name)\w*"
    r"|according|reads?|puts? it|verdict|found|conclu\w+|warn\w*|promis\w+)\b|: *\""
)

_ELLIPSIS_OR_BRACKETS = re.compile(
    r"((?:\s*(?:[\[(]?(?:\.\s?\.\s?\.+|[…⋯]+)[\])]?|\[[^\[\]]*\]))+)"
)
_LAYOUT_HYPHEN = regex.compile(r"\xad\s*|[\u200b-\u200f\u2060\ufeff\u0640]")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = regex.compile(
    rf"(?V1)[{_UNSPACED}&&[\p{{L}}\p{{M}}\p{{N}}]]|[<≤≥≠]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
)
_JOINT = re.compile(r"[-‐‑]\s*|['’ʼ]")
_SMALL_WORD = re.compile(r"an?|the|of|to|in|on|at|for|and|or|from|with|vs?|s|de|l[ae]|von")
_MAX_TRIES = 2000


class _Words:
    """A text as one run of letters, with the places where its words meet."""

    def __init__(self, text: str) -> None:
        shown = unicodedata.normalize("NFKC", _unescape(text))
        self.text = _LAYOUT_HYPHEN.sub("", shown).casefold()
        self._words = list(_WORD.finditer(self.text))
        self.letters = "".join(word[0] for word in self._words)
        self._starts = list(accumulate((len(word[0]) for word in self._words), initial=0))
        self.gaps = {
            self._starts[number]: self.text[self._words[number - 1].end() : word.start()]
            for number, word in enumerate(self._words)
            if number
        }
        """What stands between two words, by the place in `letters` where the second starts."""

    def has_edge(self, place: int) -> bool:
        """Whether a quotation can start or end here. It cannot take "can" from "can't"."""
        if place in (0, len(self.letters)):
            return True
        gap = self.gaps.get(place)
        if gap is None or re.fullmatch(r"[-‐‑]\s*\n\s*", gap):
            return False
        around = self.letters[place - 1 : place + 1]
        if gap in (".", ",") and around.isdigit():
            return False
        return not (gap in ("'", "’") and around == "nt")

    def position(self, place: int, *, is_end: bool = False) -> int:
        """Convert a place in `letters` to one in `text`."""
        # Between two words, an end belongs to the earlier word and a start to the later one.
        find = bisect_left if is_end else bisect_right
        number = max(find(self._starts, place) - 1, 0)
        return self._words[number].start() + place - self._starts[number]


class _Part(NamedTuple):
    """A run of quoted words between two ellipses or brackets."""

    change: str
    """The ellipses and brackets before it."""
    words: _Words
    is_open_before: bool
    is_open_after: bool
    """A bracket touches it there, as in "[T]he" and "walk[ed]"."""


def normalize_quote_marks(text: str) -> str:
    """Replace the quotation marks that LaTeX or HTML spell out with those that a reader sees."""
    return _MARKED_UP.sub(lambda found: f"“{found[found.lastindex or 0]}”", _unescape(text))


def quotations_in(text: str) -> list[str]:
    """Return what the text has between quotation marks of any script."""
    return [quotation[1:-1] for quotation in re.findall(QUOTATION, normalize_quote_marks(text))]


def is_scare_quote(quotation: str, sentence: str) -> bool:
    """Whether the marks only signal doubt about one word, and attribute it to nobody."""
    is_one_word = re.fullmatch(r"[a-z]+(?:-[a-z]+)?[.,]?", quotation)
    return (
        bool(is_one_word)
        and not _ATTRIBUTION.search(sentence)
        and detect_language(sentence) == "en"
    )


def occurs(quotation: str, passage: str, sentence: str | None = None) -> bool:
    """Whether the passage holds the quotation word for word, but for case, punctuation and layout.

    It may leave words out and put words in brackets, as long as that keeps the meaning. A "not"
    just before the quoted words must be made up for in the quoting `sentence`, if given.
    """
    source = _words_of(passage)
    parts, last_change = _split_parts(_ELLIPSIS_OR_BRACKETS.split(collapse_spaces(quotation)))
    if not parts:
        return True
    if parts[1:] and collapse_spaces(quotation) in collapse_spaces(passage):
        return True  # the brackets or the dots are the passage's own
    tries = 0

    def continues(number: int, end: int) -> bool:
        nonlocal tries
        if number == len(parts):
            return keeps_meaning(last_change, source.text, None)
        part = parts[number]
        for start in _find_places(part, source, end):
            tries += 1
            if tries > _MAX_TRIES:
                return False
            resumed = source.position(start)
            if number:
                span = (source.position(end, is_end=True), resumed)
                is_fair = keeps_meaning(part.change, source.text, span)
            else:
                before = source.text[max(resumed - 40, 0) : resumed]
                is_fair = keeps_meaning(part.change, source.text, None)
                if sentence is not None:
                    is_fair = is_fair and not drops_negation(before, quotation, sentence)
            if is_fair and continues(number + 1, start + len(part.words.letters)):
                return True
        return False

    return continues(0, 0)


def is_cited_title(quotation: str, passage: str) -> bool:
    """Whether the marks only set off a title, each of whose capitalised words the passage has.

    Titles are cited in longer and shorter forms, so the words need not stand together.
    """
    words = re.findall(r"\w+", quotation)
    capitalised = {word.casefold() for word in words if not word[0].islower()}
    is_title = all(_SMALL_WORD.fullmatch(word) or not word[0].islower() for word in words)
    if not is_title or len(capitalised) < 2:
        return False
    names = {
        word.casefold()
        for word in re.findall(r"\w+", passage)
        if word[0].isupper() or word.isdigit()
    }
    return capitalised <= names


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


@lru_cache(32)
def _words_of(passage: str) -> _Words:
    return _Words(passage)


def _split_parts(pieces: Sequence[str]) -> tuple[list[_Part], str]:
    """Return the runs of quoted words, and the change after the last. Odd pieces are changes."""
    parts = []
    change = ""
    for number, piece in enumerate(pieces):
        words = _Words(piece)
        if number % 2 or not words.letters:
            change += piece
            continue
        following = pieces[number + 1] if number + 1 < len(pieces) else ""
        is_open_before = change.endswith("]") and piece[0].isalnum()
        is_open_after = following.startswith("[") and piece[-1].isalnum()
        parts.append(_Part(change, words, is_open_before, is_open_after))
        change = ""
    return parts, change


def _find_places(part: _Part, source: _Words, start: int) -> Iterator[int]:
    """Yield each place in the source's letters, from `start` on, at which the part stands."""
    letters = part.words.letters
    place = source.letters.find(letters, start)
    while place >= 0:
        starts_well = source.has_edge(place) or (part.is_open_before and source.has_edge(place - 1))
        end = place + len(letters)
        ends_well = source.has_edge(end) or (part.is_open_after and _ends_soon(source, end))
        if starts_well and ends_well and _is_spaced_alike(part.words, source, place):
            yield place
        place = source.letters.find(letters, place + 1)


def _ends_soon(source: _Words, place: int) -> bool:
    """Whether only an ending such as -s or -ing is left of a word, and not -less or n't."""
    return any(
        source.has_edge(end) and source.letters[place:end] not in ("t", "nt")
        for end in range(place + 1, place + 4)
    )


def _is_spaced_alike(quoted: _Words, source: _Words, start: int) -> bool:
    """Whether the words break at the same places.

    A hyphen may be a space or nothing, but "now here" is not "nowhere", and "1.5" is not "15".
    """
    for place in range(1, len(quoted.letters)):
        gaps = (quoted.gaps.get(place), source.gaps.get(start + place))
        if gaps.count(None) == 1:
            gap = gaps[0] or gaps[1] or ""
            is_in_number = quoted.letters[place - 1 : place + 1].isdigit()
            is_joint = gap == "," if is_in_number else gap == "." or _JOINT.fullmatch(gap)
            if not is_joint:
                return False
    return True
