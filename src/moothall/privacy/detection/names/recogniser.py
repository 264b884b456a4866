"""Decide which words in a room's texts are names, running the model as seldom as will do."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

from moothall.privacy.detection.digest_cache import DigestCache
from moothall.privacy.detection.matching import Span
from moothall.privacy.detection.names import model
from moothall.privacy.detection.names.passages import (
    NAME_MASK,
    VALUE_MASK,
    Passage,
    find_capitalised,
    find_passages,
)

_LIKELY = 0.3
"""Under a half, since a name that is missed does more harm than a word that is hidden."""
_LIKELY_IF_COMMON = 0.6
_READINGS_IF_AGREED = 3
_MAX_READINGS = 12
_COST_OF_A_RUN = 12
"""In words."""
_STAND_INS = {NAME_MASK: "Smith", VALUE_MASK: "it"}
_LATIN = regex.compile(r"\p{Latin}")


@dataclass
class WordBudget:
    """How many more words the model may read for one text."""

    words: int


class NameRecogniser:
    """Finds names, and skips a passage once the model has read each of its candidates often enough.

    What it finds depends only on the texts that it has been given, and on no other room's.
    """

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._passages: DigestCache[list[range]] = DigestCache(20_000)
        self._readings: Counter[str] = Counter()
        self._as_name: Counter[str] = Counter()

    @cached_property
    def model(self) -> model.NameModel:
        return model.load_name_model()

    def may_have_names(self, text: str, allowance: WordBudget) -> bool:
        """A quick test, which spares most cells of a large table a closer look."""
        doubtful = [word for word in find_capitalised(text) if not self._is_cleared(word)]
        if allowance.words <= 0 and len(doubtful) == 1 and text.startswith(doubtful[0]):
            return bool(self._as_name[doubtful[0]]) or not self.model.is_common(doubtful[0])
        return bool(doubtful)

    def find_names(self, text: str, allowance: WordBudget) -> Iterator[Span]:
        """Yield each name. Past the budget, any capitalised word that is not cleared is one."""
        for passage in find_passages(text):
            names = self._passages.get(" ".join(passage.words))
            if names is None and allowance.words > 0 and not self._is_settled(passage):
                allowance.words -= len(passage.words) + _COST_OF_A_RUN
                names = passage.expand_names(self._read_names(passage))
                self._passages.put(" ".join(passage.masked_words(names)), [])
                self._passages.put(" ".join(passage.words), names)
            elif names is None:
                names = passage.expand_names(self._presume_names(passage))
            yield from map(passage.span_of, names)

    def is_person(self, value: str) -> bool | None:
        """Whether a cell that names something names a person. None if that cannot be told."""
        words = value.title().split() if value.islower() or value.isupper() else value.split()
        if len(words) > 6 or regex.search(r"[\d_/@:]|\w\.\w\w", value):
            return False
        if not _LATIN.search(value):
            return None
        odds = self.model.score_words([*words, "."])[:-1]
        if max(each.person for each in odds) >= _LIKELY:
            return True
        if all(map(self.model.is_common, words)) or all(each.other > 0.9 for each in odds):
            return False
        return None

    def _read_names(self, passage: Passage) -> list[int]:
        """Return the candidates that the model takes for names, and count its verdicts on them."""
        words = [_STAND_INS.get(word, word) for word in passage.words]
        for number in passage.candidates:
            if words[number].isupper():  # the model takes capitals for a firm's initials
                words[number] = words[number].title()
        odds = self.model.score_words(words)

        chosen: set[int] = set()
        for number in reversed(passage.candidates):
            word = words[number]
            is_common = self.model.is_common(word)
            likely = odds[number].person >= (_LIKELY_IF_COMMON if is_common else _LIKELY)
            precedes_name = number + 1 in chosen and not is_common and sum(odds[number]) > 0.5
            if likely or precedes_name or self._is_unreadable_name(passage, number):
                chosen.add(number)
        for number in passage.candidates:
            self._readings[passage.words[number]] += 1
            self._as_name[passage.words[number]] += number in chosen
        return sorted(chosen)

    def _is_unreadable_name(self, passage: Passage, number: int) -> bool:
        """Whether two capitalised words start here, in a script that the model may not know."""
        return number + 1 in passage.candidates and not _LATIN.match(passage.words[number])

    def _presume_names(self, passage: Passage) -> list[int]:
        """Return the candidates that are presumed to be names, without running the model."""
        chosen: list[int] = []
        for number in reversed(passage.candidates):
            word = passage.words[number]
            readings = self._readings.get(word, 0)
            precedes_name = number > 0 and number + 1 in chosen and not self._is_cleared(word)
            if precedes_name or self._is_known(word):
                seems_name = True
            elif readings:
                seems_name = 4 * self._as_name[word] >= readings
            else:
                seems_name = number > 0 or not self.model.is_common(word)
            if seems_name:
                chosen.append(number)
        return chosen[::-1]

    def _is_settled(self, passage: Passage) -> bool:
        return all(self._is_well_read(passage.words[number]) for number in passage.candidates)

    def _is_well_read(self, word: str) -> bool:
        readings = self._readings.get(word, 0)
        is_agreed = readings >= _READINGS_IF_AGREED and self._as_name[word] in (0, readings)
        return is_agreed or readings >= _MAX_READINGS or self._is_known(word)

    def _is_cleared(self, word: str) -> bool:
        return self._readings.get(word, 0) >= _READINGS_IF_AGREED and not self._as_name[word]
