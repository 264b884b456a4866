"""Find figures that usually need no computing, but that an answer states as findings."""

import re
from collections.abc import Iterable, Iterator

from moothall.formats.tables.reader import Table
from moothall.parsing.quantities import Quantity, figures_in
from moothall.parsing.quantities.notation import normalize_numbers

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TO_BE_VERIFIED = re.compile(
    r"(?i)(?:^|[,:] )(?:is|are|was|were|do|does|did|has|have)(?:n['’]t)?\b.*\?"
    r"|\b(?:confirm|verify|check|whether|think|believe|claims?|says?|said)\b|(?:right|correct)\?"
)
_PREMISE = re.compile(r"(?i)\b(?:(?:of|at|with|for|per|given|assuming) |(?:an?|the|our) (?=\d))\S+")
"""A figure that a question takes for granted, as in "with tax at 19%"."""
_NO_FINDING = re.compile(
    r"(?i)n['’]t\b|\b(?:not|never|nor|if|whether|would|ask\w*|claim\w*|expect\w*|assum\w*"
    r"|your (?:figure|number|guess|estimate)"
    r"|rate|target|goal|budget|limit|threshold|quota|benchmark|plan\w*|reported|stated|quoted)\b"
)
_VALUE_FOLLOWS = re.compile(
    r"(?i)\b(?:is|are|was|were|equals?|totals?|total+ed|sold|made|earned|spent"
    r"|(?:comes?|came|amounts?|amounted|adds? up|sums?) to|stands at)"
    r"(?: (?:indeed|exactly|really|in fact))? \**$"
)
_VALUE_PRECEDES = re.compile(r"(?i)\** (?:is|was) (?:indeed )?(?:the|correct|right|accurate)\b")
_CLAUSE_END = re.compile(r"[.!?,;:]\s|[(\n]| (?:and|but) ")


def affirmed_figures(request: str, answer: str) -> Iterator[Quantity]:
    """Yield the figures that the request asks about, and that the answer confirms."""
    doubtful = filter(_TO_BE_VERIFIED.search, _SENTENCE_END.split(request))
    questioned = {
        figure.amount.value
        for sentence in doubtful
        for figure in figures_in(_PREMISE.sub(" ", sentence))
    }
    for clause in _CLAUSE_END.split(normalize_numbers(answer)):
        if _NO_FINDING.search(clause):
            continue
        for figure in figures_in(clause):
            before, _, after = clause.partition(figure.written)
            is_stated = _VALUE_FOLLOWS.search(before) or _VALUE_PRECEDES.match(after)
            if is_stated and figure.amount.value in questioned and figure.hedge in ("", "about"):
                yield figure


def impossible_counts(figures: Iterable[Quantity], tables: Iterable[Table]) -> Iterator[Quantity]:
    """Yield the figures that count more of something than the data has, as "seven regions" may.

    A smaller count may be of some of them, as in "two regions stand out".
    """
    counts: dict[str, int] = {}
    for table in tables:
        found = {"row": len(table.rows), "column": len(table.columns)}
        for name, cells in zip(table.columns, zip(*table.rows, strict=True), strict=False):
            if all(isinstance(cell, str | None) for cell in cells):
                found[name.casefold()] = len(set(cells))
        for name, count in found.items():
            for plural in {name, f"{name}s", f"{name}es", re.sub("y$", "ies", name)}:
                counts[plural] = counts.get(plural, 0) + count
    for figure in figures:
        value, unit = figure.amount
        if not unit and value > counts.get(figure.noun.casefold(), value):
            yield figure
