"""Find the spans to redact in the texts of one room.

A text is first split into the cells of its tables and the prose between them. A column whose
heading is sensitive is hidden whole. Every other piece goes to the detectors, then to the model for
names, and is last searched for the values that were found before.
"""

import re
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, filterfalse
from typing import Any

from moothall.formats.text import collapse_spaces
from moothall.privacy.detection.digest_cache import DigestCache
from moothall.privacy.detection.kinds import RedactionKind
from moothall.privacy.detection.known_values import KnownValues
from moothall.privacy.detection.matching import LabelledSpan, find_across_strikes, normalize
from moothall.privacy.detection.names.passages import mask_spans
from moothall.privacy.detection.names.recogniser import NameRecogniser, WordBudget
from moothall.privacy.detection.tables.cells import Column
from moothall.privacy.detection.tables.columns import data_as_table, is_empty, sensitive_columns
from moothall.privacy.detection.tables.headings import classify_heading
from moothall.privacy.detection.tables.layout import TextLayout, find_layout
from moothall.privacy.placeholders import PLACEHOLDER, Original

_WORDS_OF_PROSE = 100_000
_WORDS_OF_TABLE = 2_000
"""How many words of one text the model reads."""
_LARGE_TABLE = 1000
"""In cells."""
_HARMLESS = re.compile(r"[a-z_]{0,20}|-?\d{1,6}(?:\.\d+)?|\d{4}-\d\d-\d\d")
"""No detector finds anything in a text that is only this."""
_SEPARATOR = "\n\0\n"
_ESCAPES = {"\\r": "  ", "\\n": " \n", "\\t": " \t", '\\"': ' "'}

SpansByPiece = dict[str, list[LabelledSpan]]
"""What was found in each piece of a text: a cell, or the prose between tables."""


class Finder:
    """Finds sensitive values, and remembers them. Several threads may use it at once.

    Some values are recognised only by what stands around them, and may later stand alone.
    """

    def __init__(self, kinds: Sequence[RedactionKind]) -> None:
        stock = [kind for kind in kinds if kind.pattern is None]
        self._custom_detectors = [
            pair for kind in kinds if kind.pattern is not None for pair in kind.detectors
        ]
        self._detectors = list(dict.fromkeys(pair for kind in stock for pair in kind.detectors))
        self._columns = {meaning: label for kind in stock for meaning, label in kind.columns}
        self._known = KnownValues(self._is_common)
        self._names = NameRecogniser(self._known.is_name) if "name" in self._columns else None
        self._paragraphs: DigestCache[list[LabelledSpan]] = DigestCache(20_000)
        self._redacted_paragraphs: DigestCache[bool] = DigestCache(20_000)
        """Paragraphs as they are once redacted. The model would see other names in them."""
        self._lock = threading.Lock()

    def prepare(self) -> None:
        """Load what the kinds need, downloading it if need be. Raise a SetupError if that fails."""
        if self._names:
            self._names.model  # noqa: B018
        for _, detect in self._detectors:
            list(detect("("))

    def find_spans(self, text: str) -> Iterator[LabelledSpan]:
        """Yield the spans in order. Overlapping ones are joined, so that no part is left."""
        found = [*self._find_anywhere(text), *find_across_strikes(text, self._find_anywhere)]
        return _outside_placeholders(_join_overlaps(found), text)

    def _find_anywhere(self, text: str) -> list[LabelledSpan]:
        found = [
            (*span, label) for label, detect in self._custom_detectors for span in detect(text)
        ]
        if label := self._known.exact_label(text):
            found.append((0, len(text), label))
        elif self._detectors or self._columns:
            found += self._find_in_layout(find_layout(text))
        return found

    def scan_data(self, data: Any) -> None:
        """Learn from JSON data as a whole, since a key may show what its value is."""
        table = data_as_table(data)
        for column, label in sensitive_columns(table, self._columns, self._names).items():
            for value in column.values:
                if not is_empty(value):
                    self.remember(Original(label, value))
        for column in table:
            column.values = [value for value in column.values if not self._known.exact_label(value)]
        self._scan(TextLayout([table], Column()), table)

    def may_be_sensitive(self, number: int) -> bool:
        """Whether a number is as long as a phone's, or has stood under a key such as `pin`."""
        return abs(number) > 10**6 or self._known.exact_label(str(number)) is not None

    def remember(self, original: Original) -> None:
        """Find this value from here on, wherever it stands."""
        if original.label in self._columns.values():
            self._known.add_exact(*original)
            self._learn(*original)

    def _find_in_layout(self, layout: TextLayout) -> Iterator[LabelledSpan]:
        others = [layout.prose]
        for table in layout.tables:
            sensitive = sensitive_columns(table, self._columns, self._names)
            others += [column for column in table if column not in sensitive]
            for column, label in sensitive.items():
                yield from self._hide_column(column, label)

        finds = self._scan(layout, others)
        pieces = (value for column in others for value in column.values)
        recalled = _search(pieces, self._known.find)
        for paragraph in set(layout.prose.values):
            found = [*finds.get(paragraph, ()), *recalled.get(paragraph, ())]
            if found:
                self._redacted_paragraphs.put(collapse_spaces(_mask(found, paragraph)), True)
        for column in others:
            distinct = set(column.values)
            # Among many dates or numbers, a few will be somebody's birthday or postcode by chance.
            chance = {value for value in distinct & recalled.keys() if not _has_letters(value)}
            ignored = chance if column.heading and 2 * len(chance) < len(distinct) else set()
            for place, value in zip(column.starts, column.values, strict=True):
                for start, stop, label in finds.get(value, ()):
                    yield place + start, place + stop, label
                if value in recalled and value not in ignored:
                    yield from ((place + a, place + b, label) for a, b, label in recalled[value])

    def _hide_column(self, column: Column, label: str) -> Iterator[LabelledSpan]:
        """Yield every value of a sensitive column, and learn it."""
        hidden = dict.fromkeys(filterfalse(is_empty, column.values))
        for value in hidden:
            self._learn(label, value)
        for start, value in zip(column.starts, column.values, strict=True):
            if value in hidden:
                yield start, start + len(value), label

    def _scan(self, layout: TextLayout, columns: Iterable[Column]) -> SpansByPiece:
        """Search each distinct value once, and learn what is found in it."""
        values = (value for column in columns for value in column.values)
        paragraphs = {each: self._paragraphs.get(each) for each in set(layout.prose.values)}
        seen = {paragraph: found for paragraph, found in paragraphs.items() if found is not None}
        pieces = [each for each in dict.fromkeys(values) if each not in seen]
        pieces = [each for each in pieces if not _HARMLESS.fullmatch(each)]

        finds = _search(pieces, self._detect)
        for piece in pieces:
            if "\\n" in piece or '\\"' in piece or ("\n" in piece and piece not in paragraphs):
                finds[piece] += self._find_nested(piece)
        for piece, found in finds.items():
            for start, stop, label in found:
                self._learn(label, piece[start:stop], even_if_common=label == "SECRET")
        if self._names:
            cells = sum(len(column.values) for table in layout.tables for column in table)
            headings = {column.heading for table in layout.tables for column in table}
            headings = set(filter(classify_heading, headings))
            allowance = WordBudget(_WORDS_OF_TABLE if cells > _LARGE_TABLE else _WORDS_OF_PROSE)
            for piece in pieces:
                if piece not in headings and self._names.may_have_names(piece, allowance):
                    self._find_names(piece, finds, self._names, allowance)

        for paragraph in paragraphs.keys() - seen.keys():
            self._paragraphs.put(paragraph, finds[paragraph])
        return {**finds, **seen}

    def _detect(self, text: str) -> Iterator[LabelledSpan]:
        return ((*span, label) for label, detect in self._detectors for span in detect(text))

    def _find_nested(self, piece: str) -> Iterator[LabelledSpan]:
        """Search a table that is inside a cell, or inside a string of JSON."""
        for escape, meant in _ESCAPES.items():
            piece = piece.replace(escape, meant)
        for table in find_layout(piece).tables:
            for column, label in sensitive_columns(table, self._columns, self._names).items():
                yield from self._hide_column(column, label)

    def _find_names(
        self, piece: str, finds: SpansByPiece, recogniser: NameRecogniser, allowance: WordBudget
    ) -> None:
        rest = _mask(finds.get(piece, ()), piece)
        if "_" in piece and self._redacted_paragraphs.get(collapse_spaces(rest)):
            return
        for start, stop in recogniser.find_names(rest, allowance):
            finds[piece].append((start, stop, "NAME"))
            self._learn("NAME", piece[start:stop])

    def _learn(self, label: str, value: str, *, even_if_common: bool = False) -> None:
        if "_" not in value or not PLACEHOLDER.search(value):
            with self._lock:
                self._known.add(label, value, even_if_common=even_if_common)

    def _is_common(self, word: str) -> bool:
        """Whether the word is ordinary. Without the model's vocabulary, any short word is."""
        return self._names.model.is_common(word) if self._names else len(word) < 8


def _search(pieces: Iterable[str], find: Callable[[str], Iterator[LabelledSpan]]) -> SpansByPiece:
    """Search all pieces in one pass, which is much quicker. No span leaves its piece."""
    distinct = list(dict.fromkeys(pieces))
    starts = [0, *accumulate(len(piece) + len(_SEPARATOR) for piece in distinct)]
    finds: SpansByPiece = defaultdict(list)
    for start, stop, label in find(_SEPARATOR.join(distinct)) if distinct else ():
        number = bisect_right(starts, start) - 1
        piece = distinct[number]
        offset = starts[number]
        if start - offset < len(piece):
            finds[piece].append((start - offset, min(stop - offset, len(piece)), label))
    return finds


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _placeholders(text: str) -> Iterator[LabelledSpan]:
    for match in PLACEHOLDER.finditer(text if "_" in text else ""):
        yield *match.span(), match[0].rpartition("_")[0]


def _mask(found: Iterable[LabelledSpan], text: str) -> str:
    """Return the text as the model reads it, with a mask for each placeholder and each span."""
    return mask_spans(normalize(text), _join_overlaps([*found, *_placeholders(text)]))


def _join_overlaps(found: Iterable[LabelledSpan]) -> list[LabelledSpan]:
    joined: list[LabelledSpan] = []
    for start, stop, label in sorted(found, key=lambda each: (each[0], -each[1])):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop), joined[-1][2])
        else:
            joined.append((start, stop, label))
    return joined


def _outside_placeholders(found: list[LabelledSpan], text: str) -> Iterator[LabelledSpan]:
    """Cut the spans around placeholders, since one inside another's value could not be restored."""
    placed = list(_placeholders(text)) if found else []
    stops = [stop for _, stop, _ in placed]
    for start, stop, label in found:
        number = bisect_right(stops, start)
        rests = []
        while number < len(placed) and placed[number][0] < stop:
            rests.append((start, placed[number][0]))
            start = placed[number][1]
            number += 1
        if not rests:
            yield start, stop, label
            continue
        for begin, end in (*rests, (start, stop)):
            rest = text[begin:end].strip()
            if any(map(str.isalnum, rest)):
                begin = text.index(rest, begin)
                yield begin, begin + len(rest), label
