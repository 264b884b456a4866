"""Collect what a draft's claims may rest on: retrieved passages, and other tools' results."""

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
"""An argument this short says what a result is about, as a city does for a forecast."""


class Sources:
    """What the authors' tools returned. A calculation may also start from the `given` texts."""

    def __init__(self, uses: Sequence[Use], given: Iterable[str] = ()) -> None:
        self.uses = uses
        self._given = given
        passages: dict[str, dict[str, None]] = defaultdict(dict)
        self._intents: dict[str, ToolIntent] = {}
        self.outputs: list[str] = []
        """What the tools that retrieve no passages returned."""
        self.worded_results: list[str] = []
        """The outputs that say something in words, without those that the author put in."""
        for use in uses:
            observation = use.observation
            if observation is None or observation.failed:
                continue
            for source in observation.sources:
                passages[source.name][source.text] = None
                self._intents[source.text] = use.intent
            if observation.text and not observation.sources:
                self.outputs.append(observation.text)
                if result := _describe_result(use.intent, observation.text):
                    self.worded_results.append(result)
        self.passages = {name: list(texts) for name, texts in passages.items()}
        """The retrieved texts, by the name that cites them. Two reads of a page may differ."""

    @cached_property
    def tool_figures(self) -> ToolFigures:
        retrieved = self.cited_without_echo(list(self.passages))
        return ToolFigures(self.uses, chain(self._given, retrieved))

    @property
    def all_texts(self) -> list[str]:
        """Every passage, and every other output of a tool."""
        return [*self.cited(list(self.passages)), *self.outputs]

    def cited(self, names: Sequence[str]) -> list[str]:
        """Return the texts of the passages with these names."""
        return [text for name in names for text in self.passages.get(name, ())]

    def cited_without_echo(self, names: Sequence[str]) -> list[str]:
        """Return the cited passages, less any repetition of the query that retrieved them."""
        return [without_echo(text, self._intents[text]) for text in self.cited(names)]

    def citable_texts(self, names: Sequence[str]) -> list[str]:
        """Return all that a claim with these citations may rest on. A result needs no citation."""
        return [*self.cited(names), *self.worded_results]

    def computed_figures(self, claim: str, names: Sequence[str]) -> list[Quantity]:
        """Return the claim's figures that a tool gave and that no cited passage has."""
        if not self.outputs:
            return []
        computed = self.tool_figures.evidence
        cited = Evidence(self.cited(names))
        return [each for each in figures_in(claim) if each in computed and each not in cited]

    def figures_like(self, figure: Quantity, claim: str, names: Sequence[str]) -> list[str]:
        """Return the cited figures with this one's unit, nearest in wording to the claim first."""
        wording = set(stem_words(claim))
        shared: dict[str, int] = {}
        for text in self.cited(names):
            for each in find_quantities(text):
                if (each.amount.unit, each.per) == (figure.amount.unit, figure.per):
                    start = max(each.start - _NEARBY_CHARACTERS, 0)
                    around = text[start : each.end + _NEARBY_CHARACTERS]
                    shared[each.written] = len(wording.intersection(stem_words(around)))
        return sorted(shared, key=shared.__getitem__, reverse=True)


def _describe_result(intent: ToolIntent, output: str) -> str:
    """Return a tool's output headed by its name and short arguments, or "" if it has no words."""
    if intent.tool in PAGING_TOOLS:
        return ""
    arguments = list(argument_texts(intent.arguments))
    given = set(stem_words(" ".join(arguments)))
    lines = list(_unechoed_lines(without_echo(output, intent), given))
    if not any(letter.isalpha() for line in lines for letter in line):
        return ""
    short = [each for each in arguments if len(split_words(each)) <= _MAX_ARGUMENT_WORDS]
    return f"{' '.join(split_words(intent.tool))} ({', '.join(short)}):\n" + "\n".join(lines)


def _unechoed_lines(output: str, given: set[str]) -> Iterator[str]:
    """Leave out each line whose words all came from the arguments, as those of a `print` do."""
    for line in output.splitlines():
        wording = {term for term in stem_words(line) if not term.isdigit()}
        if not (wording and wording <= given):
            yield line
