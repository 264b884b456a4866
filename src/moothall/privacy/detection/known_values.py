"""Remember sensitive values, to find them again without the words that first gave them away."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from moothall.privacy.detection.matching import LabelledSpan, lowercase, normalize
from moothall.privacy.detection.stopwords import NOT_NAMES, NOT_PASSWORDS

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Chinese and Japanese, in which a word may start at any character."""
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_WITHIN_WORD = re.compile(rf"(?<=[^\W_{_UNSPACED}])[^\W_{_UNSPACED}]")
_KEY_LENGTH = 6
"""How many characters of a value index it. A shorter one is too like others to be looked for."""
_LATEST_SECRETS = 64


class KnownValues:
    """An index of values. A search takes one look-up for each word, however many are known."""

    def __init__(self, is_common: Callable[[str], bool]) -> None:
        self._is_common = is_common
        self._labels: dict[str, str] = {}
        self._shapes: dict[str, tuple[tuple[int, int], ...]] = {}
        """By how a value's first word begins: how much comes before that word, and its length."""
        self._name_parts: set[str] = set()
        self._exact: dict[str, str] = {}
        self._secrets: deque[str] = deque(maxlen=_LATEST_SECRETS)
        """These are found inside words too, as in `mysql -pSECRET`."""

    def add(self, label: str, value: str, *, even_if_common: bool = False) -> None:
        """Index a value, unless it is so short or common that it would be found everywhere."""
        if label == "EMAIL":  # it needs no words around it
            return
        lower = lowercase(normalize(value))
        if lower in self._labels or lower in NOT_NAMES or lower in NOT_PASSWORDS:
            return
        if label == "NAME":
            new_parts = set(_WORD.findall(lower)) - self._name_parts
            self._name_parts.update(filter(self._is_name_part, new_parts))
        if lower.isalpha() and (label == "NAME" or (self._is_common(lower) and not even_if_common)):
            return
        first = _WORD.search(lower)
        if not first or len(lower) - first.start() < _KEY_LENGTH:
            return
        self._labels[lower] = label
        key = lower[first.start() : first.start() + _KEY_LENGTH]
        shapes = self._shapes.get(key, ())
        shape = (first.start(), len(lower))
        if shape not in shapes:  # a new tuple, since another thread may be reading the old one
            self._shapes[key] = (*shapes, shape)
        if label == "SECRET" and not value.isalpha() and not value.isdigit():
            self._secrets.append(value)

    def add_exact(self, label: str, value: str) -> None:
        """Find a text that is exactly this value, however short or common it is."""
        self._exact[value] = label

    def is_name(self, word: str) -> bool:
        """Whether the word is part of a known name."""
        return lowercase(word) in self._name_parts

    def exact_label(self, text: str) -> str | None:
        """Return the label under which `add_exact` was given this text, if it was."""
        return self._exact.get(text)

    def find(self, text: str) -> Iterator[LabelledSpan]:
        """Yield the span of each known value, and of each part of a known name."""
        if not self._shapes and not self._name_parts:
            return
        for secret in tuple(self._secrets):
            if secret in text:
                places = re.finditer(re.escape(secret), text)
                yield from ((*place.span(), "SECRET") for place in places)
        lower = lowercase(normalize(text))
        for word in _WORD.finditer(lower):
            place = word.start()
            if word[0] in self._name_parts and not text[place].islower():
                yield place, word.end(), "NAME"
            for before, length in self._shapes.get(lower[place : place + _KEY_LENGTH], ()):
                start = place - before
                label = self._labels.get(lower[start : start + length])
                if label and not _WITHIN_WORD.match(lower, start + length):
                    yield start, start + length, label

    def _is_name_part(self, word: str) -> bool:
        return len(word) > 2 and word.isalpha() and not (word in NOT_NAMES or self._is_common(word))
