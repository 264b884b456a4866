"""Choose the text that an entailment model reads for a claim, since long pages do not fit it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from moothall.checks.grounded.language.table_rows import tables_as_sentences
from moothall.formats.text import collapse_spaces
from moothall.search.words import stem_words

# A line that goes on in lower case was only wrapped. "Dr." and "J." end no sentence.
_WRAP = regex.compile(r"(?<=[\p{L},]) *\n *(?=\p{Ll})")
_SENTENCE_END = regex.compile(
    r"\n|(?<=[。！？])"
    r"|(?<=(?:[\p{Ll}\p{M})%]{3}|[\p{N}\p{Lo}])[.!?।؟][\"”’]?)\s+(?!\p{Ll})"
)
_PIECE = regex.compile(r"(?s).{1,500}(?:\s|$)|.{1,150}")
"""Cuts a text that has no full stops, at a space if there is one."""
_REFERS_BACK = regex.compile(r"(?i)\W*(?:it|its|he|his|she|her|they|their|this|that|these|those)\b")
_SOLE_SUBJECT = regex.compile(
    r"(?P<name>(?!(?:It|He|She|They|We|There|This|That|One)\b)\p{Lu}\w*(?: \p{Lu}\w*)*)(?<!s)"
    r" (?:(?:is|was) an?|can|will|had|\p{Ll}+(?:s|ed))\b"
    r"(?:(?!\b(?:the|an?|its|his|her|this|that)\b)\P{Lu})*"
)
"""A sentence that opens with a name and its verb, and names nothing else that "it" could be."""
_SUBJECT_PRONOUN = regex.compile(r"(?:It|He|She)(?= )(?! (?:is|was) .*\b(?:to|that)\b)")
_REPEAT_WEIGHT = 0.3
"""What a word of the claim is still worth, once a chosen sentence has it."""
_MAX_CHOICES = 40


@dataclass(frozen=True)
class _Sentence:
    """A sentence of a source."""

    text: str
    terms: frozenset[str]
    tokens: int
    context: frozenset[int]
    """The numbers of the sentences that say what it is about: title, heading and antecedent."""


class Premises:
    """The passages that a claim cites, cut into sentences from which premises are made."""

    def __init__(self, passages: Sequence[str], count_tokens: Callable[[str], int]) -> None:
        self._sentences: list[_Sentence] = []
        for passage in passages:
            title = len(self._sentences)
            heading = title
            for number, text in enumerate(_resolve_pronouns(_split_sentences(passage)), title):
                if text.startswith("#"):
                    heading = number
                context = {title, heading}
                if number > title and _REFERS_BACK.match(text):
                    context.add(number - 1)
                line = _Sentence(
                    text, frozenset(stem_words(text)), count_tokens(text), frozenset(context)
                )
                self._sentences.append(line)
        self._frequency = Counter(term for line in self._sentences for term in line.terms)

    def fits(self, budget: int) -> bool:
        """Return whether the passages can be read whole in this many tokens."""
        return self._size(range(len(self._sentences))) <= budget

    def best_excerpt(self, claim: str, budget: int) -> str:
        """Return the sentences that together cover most of the claim's rarer words, in order."""
        if self.fits(budget):
            return self._join(range(len(self._sentences)))
        weights = {
            term: math.log(1 + len(self._sentences) / self._frequency[term])
            for term in stem_words(claim)
            if term in self._frequency
        }

        def worth(number: int) -> tuple[float, int]:
            line = self._sentences[number]
            covered = math.fsum(weights[term] for term in line.terms & weights.keys())
            # A long sentence covers more by chance, and leaves less room for others.
            return covered / (line.tokens + 30) ** 0.25, -number

        chosen: set[int] = set()
        rest = {
            number for number, line in enumerate(self._sentences) if line.terms & weights.keys()
        }
        for _ in range(min(len(rest), _MAX_CHOICES)):
            best = max(rest, key=worth)
            rest.remove(best)
            for wanted in (self._sentences[best].context | {best}, {best}):
                if self._size(chosen | wanted) <= budget:
                    for number in wanted - chosen:
                        for term in self._sentences[number].terms & weights.keys():
                            weights[term] *= _REPEAT_WEIGHT
                    chosen |= wanted
                    break
        return self._join(sorted(chosen))

    def windows(self, budget: int) -> Iterator[str]:
        """Yield all of the passages as overlapping runs of sentences, each within the budget."""
        run: list[int] = []
        for number, line in enumerate(self._sentences):
            if line.tokens > budget:
                continue
            if self._size([*run, number]) > budget:
                yield self._join(run)
                run = run[-1:] if self._size([run[-1], number]) <= budget else []
            run.append(number)
        if run:
            yield self._join(run)

    def _size(self, numbers: Iterable[int]) -> int:
        return sum(self._sentences[number].tokens for number in numbers)

    def _join(self, numbers: Iterable[int]) -> str:
        return " ".join(self._sentences[number].text for number in numbers)


def _split_sentences(passage: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(_WRAP.sub(" ", tables_as_sentences(passage))):
        pieces = [collapse_spaces(piece) for piece in _PIECE.findall(sentence) if piece.strip()]
        # The model does not see line breaks, so a title would run into the next sentence.
        if pieces and pieces[-1][-1].isalnum():
            pieces[-1] += "."
        yield from pieces


def _resolve_pronouns(sentences: Iterable[str]) -> Iterator[str]:
    """Put a name for "It" where there is no doubt, since the model takes "It" for any name."""
    subject = None
    for sentence in sentences:
        pronoun = _SUBJECT_PRONOUN.match(sentence)
        if subject and pronoun:
            yield subject + sentence[pronoun.end() :]
        else:
            sole = _SOLE_SUBJECT.fullmatch(sentence)
            subject = sole["name"] if sole else None
            yield sentence
