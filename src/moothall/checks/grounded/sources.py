"""What a draft's claims may rest on: retrieved passages, and other tools' results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from moothall.checks.grounded.tool_figures import ToolFigures, argument_texts, without_echo
from moothall.parsing.quantities import Evidence, Quantity, figures_in, find_quantities
from moothall.protocol.work.tool_uses import PAGING_TOOLS, ToolIntent, Use
from moothall.search.words import split_words, stem_words

_NEARBY_CHARACTERS = 60
_MAX_ARGUMENT_WORDS = 3
"""In words. An argument this short says what a result is about, as a city does for a forecast."""


class Sources:
    """The outcomes of the authors' tools. A sum may also start from figures in `given` texts."""

    def __init__(self, uses: Sequence[Use], given: Iterable[str] = ()) -> None:
        self.uses = uses
        self._given = given
        passages: dict[str, dict[str, None]] = defaultdict(dict)
        self._intents: dict[str, ToolIntent] = {}
        self.outputs: list[str] = []
        """Of the tools that retrieve no passages."""
        self.worded_results: list[str] = []
        """The outputs that say something in words, without those that the author put in."""
        for use in uses:
            seen = use.observation
            if seen is None or seen.failed:
                continue
            for source in seen.sources:
                passages[source.name][source.text] = None
                self._intents[source.text] = use.intent
            if seen.text and not seen.sources:
                self.outputs.append(seen.text)
                if use.intent.tool not in PAGING_TOOLS and (
                    result := _describe_result(use.intent, seen.text)
                ):
                    self.worded_results.append(result)
        self.passages = {name: list(texts) for name, texts in passages.items()}
        """By name. Two reads of one page may have different texts."""

    @cached_property
    def tool_figures(self) -> ToolFigures:
        return ToolFigures(
            self.uses, chain(self._given, self.cited_without_echo(list(self.passages)))
        )

    @property
    def all_texts(self) -> list[str]:
        return [*self.cited(list(self.passages)), *self.outputs]

    def cited(self, names: Sequence[str]) -> list[str]:
        return [text for name in names for text in self.passages.get(name, ())]

    def cited_without_echo(self, names: Sequence[str]) -> list[str]:
        """The cited passages, without their repeating of the query that retrieved them."""
        return [without_echo(text, self._intents[text]) for text in self.cited(names)]

    def citable_texts(self, names: Sequence[str]) -> list[str]:
        """All that a claim with these citations may rest on. A result needs no citation."""
        return [*self.cited(names), *self.worded_results]

    def computed_figures(self, claim: str, names: Sequence[str]) -> list[Quantity]:
        """The claim's figures that a tool gave and no cited passage has."""
        if not self.outputs:
            return []
        computed = self.tool_figures.evidence
        cited = Evidence(self.cited(names))
        return [each for each in figures_in(claim) if each in computed and each not in cited]

    def figures_like(self, figure: Quantity, claim: str, names: Sequence[str]) -> list[str]:
        """The cited figures that have this one's unit, from the nearest in wording to the claim."""
        wording = set(stem_words(claim))
        shared: dict[str, int] = {}
        for text in self.cited(names):
            for each in find_quantities(text):
                if (each.amount.unit, each.per) == (figure.amount.unit, figure.per):
                    around = text[
                        max(each.start - _NEARBY_CHARACTERS, 0) : each.end + _NEARBY_CHARACTERS
                    ]
                    shared[each.written] = len(wording.intersection(stem_words(around)))
        return sorted(shared, key=shared.__getitem__, reverse=True)


def _describe_result(intent: ToolIntent, output: str) -> str:
    arguments = list(argument_texts(intent.arguments))
    lines = list(
        _unechoed_lines(without_echo(output, intent), set(stem_words(" ".join(arguments))))
    )
    if not any(letter.isalpha() for line in lines for letter in line):
        return ""
    short = [each for each in arguments if len(split_words(each)) <= _MAX_ARGUMENT_WORDS]
    return f"{' '.join(split_words(intent.tool))} ({', '.join(short)}):\n" + "\n".join(lines)


def _unechoed_lines(output: str, given: set[str]) -> Iterator[str]:
    """Leaves out a line whose words all came from the arguments, as those of a `print` do."""
    for line in output.splitlines():
        wording = {term for term in stem_words(line) if not term.isdigit()}
        if not (wording and wording <= given):
            yield line
