"""A text as the model reads it: sentences of words, some of which may be names."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import regex

from moothall.privacy.detection.matching import LabelledSpan, Span, word_set
from moothall.privacy.detection.stopwords import NOT_NAMES

NAME_MASK = "\x01"
VALUE_MASK = "\x02"
"""What is already hidden stands in a passage as one of these two words."""

_MOST_WORDS = 150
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
    text: str
    """The whole text that it is a part of."""
    words: list[str]
    spans: list[Span]
    candidates: list[int]
    """The numbers of the words that are written as names are."""

    def expand_names(self, chosen: Sequence[int]) -> list[range]:
        """The words of each name, with the initials, particles and surnames around those chosen."""
        names: list[range] = []
        for number in chosen:
            if names and number < names[-1].stop:
                continue
            start, stop = number, number + 1
            floor = names[-1].stop if names else 0
            while (before := self._neighbour(start, -1)) >= floor:
                is_hyphened = self.words[before + 1] == "-" and before in self.candidates
                if not is_hyphened and not self._is_initial(before):
                    break
                start = before
            reach = number
            while (reach := self._neighbour(reach, 1)) >= 0:
                if reach in self.candidates or self._is_shouted(reach):
                    stop = reach + 1
                elif not self._is_initial(reach) and self.words[reach] not in _PARTICLES:
                    break
            names.append(range(start, stop))
        return names

    def span_of(self, name: range) -> Span:
        return self.spans[name[0]][0], self.spans[name[-1]][1]

    def masked_words(self, names: Sequence[range]) -> list[str]:
        """The words that this passage will have when it is redacted."""
        words = list(self.words)
        for name in reversed(names):
            words[name.start : name.stop] = [NAME_MASK]
        return words

    def _neighbour(self, number: int, step: int) -> int:
        """The next word in that direction, if it is joined as a name's words are. Or else -1."""
        for other in (number + step, number + 2 * step):
            if 0 <= other < len(self.words) and self.words[other].isalpha():
                left, right = sorted((number, other))
                joint = _JOINT.match(self.text, self.spans[left][1])
                return other if joint and joint.end() == self.spans[right][0] else -1
        return -1

    def _is_initial(self, number: int) -> bool:
        word = self.words[number]
        is_word = word in ("A", "I") and not self.text.startswith(".", self.spans[number][1])
        return len(word) == 1 and word.isupper() and not is_word

    def _is_shouted(self, number: int) -> bool:
        word = self.words[number]
        return len(word) > 3 and word.isupper() and word.lower() not in NOT_NAMES


def find_capitalised(text: str) -> list[str]:
    return [word for word in _CAPITALISED.findall(text) if word.lower() not in NOT_NAMES]


def mask_spans(text: str, hidden: Sequence[LabelledSpan]) -> str:
    """Of the same length. What is hidden must be in order, and not overlap."""
    parts, end = [], 0
    for start, stop, label in hidden:
        parts += [
            text[end:start],
            (NAME_MASK if label == "NAME" else VALUE_MASK).ljust(stop - start),
        ]
        end = stop
    return "".join([*parts, text[end:]])


def find_passages(text: str) -> Iterator[Passage]:
    """Those that have a candidate."""
    for sentence in _SENTENCE.finditer(text):
        written = _CAPITALISED.finditer(text, *sentence.span())
        starts = {word.start() for word in written if word[0].lower() not in NOT_NAMES}
        if not starts or _DECLARATION.fullmatch(sentence[0]):
            continue
        words = _WORD.finditer(text, *sentence.span())
        while part := list(islice(words, _MOST_WORDS)):
            spans = [word.span() for word in part]
            if candidates := [number for number, span in enumerate(spans) if span[0] in starts]:
                yield Passage(text, [word[0] for word in part], spans, candidates)
