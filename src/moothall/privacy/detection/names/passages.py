"""Split a text into sentences for the model, and pick the words that could be names."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import regex

from moothall.privacy.detection.matching import LabelledSpan, Span, word_set
from moothall.privacy.detection.stopwords import NOT_NAMES

NAME_MASK = "\x01"
VALUE_MASK = "\x02"
"""What is already hidden stands in a passage as one of these two masks."""

_MAX_WORDS = 150
_SENTENCE = regex.compile(r"(?:[^\r\n.!?]++|(?<!\p{Ll}{4})[.!?]|[.!?](?! ))++[.!?]?")
_WORD = re.compile(r"[^\W_]+|[^\s_*]")
_CAPITALISED = regex.compile(
    r"(?<![\p{L}\d]|[\p{Ll})\]]\.(?<!\b(?:Mr|Ms|Dr)\.))"
    r"(?:\p{Lu}\p{Ll}[\p{L}\p{M}]*+|\p{Lu}{2,}+(?:(?=,? \p{Lu}{2})|(?<=\p{Lu}{2},? \p{Lu}+)))"
    r"(?![\p{L}\d\[]|\((?! ))"
)
_DECLARATION = regex.compile(
    r"""\s*(?:from [\w.]+ import |import \w+(?:$|[.,]| as )|def \w+\(|class \w+[(:])[^"'#]*"""
)
_JOINT = regex.compile(r"[ '’-]|(?<=\b\p{Lu})\. ?")
_PARTICLES = word_set("al bin bint da das de del della den der di do dos du el ibn la le van von y")


class Passage(NamedTuple):
    """A sentence, or a part of a long one, as words."""

    text: str
    """The whole text that it is a part of."""
    words: list[str]
    spans: list[Span]
    candidates: list[int]
    """The indexes of the words that are capitalised like names."""

    def expand_names(self, chosen: Sequence[int]) -> list[range]:
        """Return each chosen name's words, with its initials, particles and surnames."""
        names: list[range] = []
        for number in chosen:
            if names and number < names[-1].stop:
                continue
            floor = names[-1].stop if names else 0
            names.append(range(self._name_start(number, floor), self._name_stop(number)))
        return names

    def span_of(self, name: range) -> Span:
        return self.spans[name[0]][0], self.spans[name[-1]][1]

    def masked_words(self, names: Sequence[range]) -> list[str]:
        """Return the words that this passage will have when it is redacted."""
        words = list(self.words)
        for name in reversed(names):
            words[name.start : name.stop] = [NAME_MASK]
        return words

    def _name_start(self, start: int, floor: int) -> int:
        for before in self._joined_words(start, -1):
            is_hyphened = self.words[before + 1] == "-" and before in self.candidates
            if before < floor or not (is_hyphened or self._is_initial(before)):
                break
            start = before
        return start

    def _name_stop(self, number: int) -> int:
        stop = number + 1
        for after in self._joined_words(number, 1):
            if after in self.candidates or self._is_shouted(after):
                stop = after + 1
            elif not self._is_initial(after) and self.words[after] not in _PARTICLES:
                break
        return stop

    def _joined_words(self, number: int, step: int) -> Iterator[int]:
        """Yield the words in that direction, for as long as they are joined as in a name."""
        while True:
            nearby = (n for n in (number + step, number + 2 * step) if 0 <= n < len(self.words))
            other = next((n for n in nearby if self.words[n].isalpha()), None)
            if other is None:
                return
            left, right = sorted((number, other))
            joint = _JOINT.match(self.text, self.spans[left][1])
            if not joint or joint.end() != self.spans[right][0]:
                return
            yield other
            number = other

    def _is_initial(self, number: int) -> bool:
        word = self.words[number]
        is_word = word in ("A", "I") and not self.text.startswith(".", self.spans[number][1])
        return len(word) == 1 and word.isupper() and not is_word

    def _is_shouted(self, number: int) -> bool:
        word = self.words[number]
        return len(word) > 3 and word.isupper() and word.lower() not in NOT_NAMES


def find_capitalised(text: str) -> list[str]:
    """Return the words that are capitalised like names."""
    return [word for word in _CAPITALISED.findall(text) if word.lower() not in NOT_NAMES]


def mask_spans(text: str, hidden: Sequence[LabelledSpan]) -> str:
    """Replace each span with a mask of the same length. The spans must be in order and apart."""
    parts = []
    end = 0
    for start, stop, label in hidden:
        parts += [
            text[end:start],
            (NAME_MASK if label == "NAME" else VALUE_MASK).ljust(stop - start),
        ]
        end = stop
    return "".join([*parts, text[end:]])


def find_passages(text: str) -> Iterator[Passage]:
    """Yield the passages that have a word which could be a name."""
    for sentence in _SENTENCE.finditer(text):
        written = _CAPITALISED.finditer(text, *sentence.span())
        starts = {word.start() for word in written if word[0].lower() not in NOT_NAMES}
        if not starts or _DECLARATION.fullmatch(sentence[0]):
            continue
        words = _WORD.finditer(text, *sentence.span())
        while part := list(islice(words, _MAX_WORDS)):
            spans = [word.span() for word in part]
            candidates = [number for number, span in enumerate(spans) if span[0] in starts]
            if candidates:
                yield Passage(text, [word[0] for word in part], spans, candidates)
