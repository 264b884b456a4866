"""Which words in a room's texts are names, with as few questions to the model as will tell."""

import os
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import regex

from moothall.privacy.matching import Span
from moothall.privacy.names import model
from moothall.privacy.names.passages import A_NAME, A_VALUE, Passage, capitalised, passages_in

_LIKELY = 0.3
"""Under a half, since a name that is missed does more harm than a word that is hidden."""
_LIKELY_IF_COMMON = 0.6
_READINGS_IF_AGREED = 3
_MOST_READINGS = 12
_COST_OF_A_RUN = 12
"""In words."""
_STAND_INS = {A_NAME: "Smith", A_VALUE: "it"}
_LATIN = regex.compile(r"\p{Latin}")


@dataclass
class Allowance:
    """How many more words the model may read for one text."""

    words: int


class _Answers:
    """Where the names were in the latest passages of any room. It holds no text."""

    _MOST = 100_000

    def __init__(self) -> None:
        self._key = os.urandom(16)
        self._lock = threading.Lock()
        self._answers: OrderedDict[bytes, Sequence[range]] = OrderedDict()

    def get(self, words: Sequence[str]) -> Sequence[range] | None:
        return self._answers.get(self._digest(words))

    def put(self, words: Sequence[str], names: Sequence[range]) -> None:
        with self._lock:
            self._answers[self._digest(words)] = tuple(names)
            if len(self._answers) > self._MOST:
                self._answers.popitem(last=False)

    def _digest(self, words: Sequence[str]) -> bytes:
        joined = " ".join(words).encode(errors="replace")
        return blake2b(joined, key=self._key, digest_size=16).digest()


_answers: dict[model.NameModel, _Answers] = {}


class Recogniser:
    """A passage is not read if the model has already read each of its candidates often enough."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._readings: Counter[str] = Counter()
        self._as_name: Counter[str] = Counter()

    @cached_property
    def model(self) -> model.NameModel:
        return model.load()

    def names_in(self, text: str, allowance: Allowance) -> Iterator[Span]:
        """Past the allowance, every unusual word with a capital is taken for a name."""
        if all(self._is_cleared(word) for word in capitalised(text)):
            return
        answers = _answers.setdefault(self.model, _Answers())
        for passage in passages_in(text):
            names = answers.get(passage.words)
            if names is None:
                is_settled = all(self._is_settled(passage.words[n]) for n in passage.candidates)
                if is_settled or allowance.words <= 0:
                    names = passage.names(self._presumed(passage))
                else:
                    allowance.words -= len(passage.words) + _COST_OF_A_RUN
                    names = passage.names(self._read(passage))
                    answers.put(passage.without(names), ())
                    answers.put(passage.words, names)
            yield from map(passage.span_of, names)

    def is_person(self, value: str) -> bool | None:
        """Of a cell that is a name of some sort. None if that cannot be told."""
        words = value.title().split() if value.islower() or value.isupper() else value.split()
        if len(words) > 6 or regex.search(r"[\d_/@:]|\w\.\w\w", value):
            return False
        if not _LATIN.search(value):
            return None
        odds = self.model.odds([*words, "."])[:-1]
        if max(each.person for each in odds) >= _LIKELY:
            return True
        if all(map(self.model.is_common, words)) or all(each.other > 0.9 for each in odds):
            return False
        return None

    def _read(self, passage: Passage) -> list[int]:
        words = [_STAND_INS.get(word, word) for word in passage.words]
        for number in passage.candidates:
            if words[number].isupper():  # the model takes capitals for a firm's initials
                words[number] = words[number].title()
        odds = self.model.odds(words)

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
        """Two words with capitals, in a script that the model may not know."""
        return number + 1 in passage.candidates and not _LATIN.match(passage.words[number])

    def _presumed(self, passage: Passage) -> list[int]:
        return [number for number in passage.candidates if self._seems_name(passage.words[number])]

    def _seems_name(self, word: str) -> bool:
        if self._is_known(word):
            return True
        if readings := self._readings.get(word):
            return 4 * self._as_name[word] >= readings
        return not self.model.is_common(word)

    def _is_settled(self, word: str) -> bool:
        readings = self._readings.get(word, 0)
        is_agreed = readings >= _READINGS_IF_AGREED and self._as_name[word] in (0, readings)
        return is_agreed or readings >= _MOST_READINGS or self._is_known(word)

    def _is_cleared(self, word: str) -> bool:
        return self._readings.get(word, 0) >= _READINGS_IF_AGREED and not self._as_name[word]
