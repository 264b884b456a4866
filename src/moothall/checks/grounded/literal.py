"""Check citations, quotations and figures against their sources, without a model."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from moothall.checks.grounded.sources import Sources
from moothall.checks.grounded.tool_figures import argument_texts
from moothall.formats.decoding import decode
from moothall.parsing.quantities import Evidence, Quantity, figures_in
from moothall.parsing.quotations.citations import CitedSentence
from moothall.parsing.quotations.elisions import count_negations
from moothall.parsing.quotations.matching import is_cited_title, is_scare_quote, occurs
from moothall.protocol.work.tool_uses import Use
from moothall.runtime.work import Draft, Work

_MAX_FILE_CHARACTERS = 50_000
"""A calculation that starts further into a file has used a tool to get there."""
_ABOUT_THE_ASKER = re.compile(r"(?i)\byour?\b")


def given_texts(draft: Draft, work: Work) -> Iterator[str]:
    """Yield the request, its inputs and its text files, decoding each only when it is needed."""
    files = (decode(file.content) or "" for file in work.artifacts)
    seen = set()
    for text in chain([draft.goal, draft.question], draft.inputs.values(), files):
        if text not in seen:  # an input may be a file too
            seen.add(text)
            yield text[:_MAX_FILE_CHARACTERS]


def find_literal_faults(
    sentences: Sequence[CitedSentence], sources: Sources, request: str
) -> list[str]:
    """Return a message for the author about each wrong citation, quotation or figure.

    A sentence may repeat a figure of the `request` to deny it, or to speak of the asker's case.
    """
    finder = _FaultFinder(sources, request)
    faults = list(dict.fromkeys(fault for each in sentences for fault in finder.faults_in(each)))
    if faults or any(each.cites for each in sentences):
        return faults
    computed = sources.tool_figures.evidence
    if any(figure in computed for each in sentences for figure in figures_in(each.text)):
        return []
    return [f"The draft cites nothing. Put a passage's [name] after each claim. {_remedy(sources)}"]


class _FaultFinder:
    def __init__(self, sources: Sources, request: str) -> None:
        self._sources = sources
        self._asked = Evidence([request])
        names = sources.passages
        self._file_names = {*names, *(name.rpartition("#")[0] or name for name in names)}
        self._evidence_of = cache(lambda cites: Evidence(sources.cited_without_echo(cites)))

    def faults_in(self, sentence: CitedSentence) -> Iterator[str]:
        unknown = [name for name in sentence.cites if name not in self._sources.passages]
        if unknown:
            remedy = _remedy(self._sources)
            yield f"[{unknown[0]:.200}] names no passage that was retrieved. {remedy}"
            return
        where = " or ".join(f"[{name}]" for name in sentence.cites[:5]) or "a cited passage"
        for quote in self._unsupported_quotes(sentence):
            yield (
                f'The quotation "{quote:.200}" is not in {where}, or not in that sense. '
                "Quote it word for word."
            )
        for figure in self._unsupported_figures(sentence):
            yield (
                f"The figure {figure.written}, in {sentence.text[:100]!r}, is not in {where}, "
                "and no tool gave it from known figures. Cite or compute it, or leave it out."
            )

    def _unsupported_quotes(self, sentence: CitedSentence) -> Iterator[str]:
        cited = self._sources.cited_without_echo(sentence.cites) if sentence.quotes else []
        for quote in sentence.quotes:
            if is_scare_quote(quote, sentence.text):
                continue
            texts = cited or _results_that_could_hold(quote, self._sources.uses)
            if not any(
                occurs(quote, text, sentence.text) or is_cited_title(quote, text) for text in texts
            ):
                yield quote

    def _unsupported_figures(self, sentence: CitedSentence) -> Iterator[Quantity]:
        tools = self._sources.tool_figures
        figures = figures_in(sentence.text, self._file_names)
        shows_calculation = any(figure in tools.evidence for figure in figures)
        may_repeat = count_negations(sentence.text) or _ABOUT_THE_ASKER.search(sentence.text)
        for figure in figures:
            is_operand = shows_calculation and tools.is_operand(figure)
            is_repeated = may_repeat and figure in self._asked
            cited = self._evidence_of(tuple(sentence.cites))
            if not (is_operand or is_repeated or _is_supported(figure, cited, tools.evidence)):
                yield figure


def _remedy(sources: Sources) -> str:
    names = ", ".join(f"[{name}]" for name in list(sources.passages)[:12])
    return f"Cite these, exactly as written: {names}." if names else "Search for a source first."


def _is_supported(figure: Quantity, cited: Evidence, computed: Evidence) -> bool:
    if figure in cited or figure in computed:
        return True
    return cited.bears_out(figure) and computed.bears_out(figure)


def _results_that_could_hold(quote: str, uses: Sequence[Use]) -> list[str]:
    """Return the results of the tools to which the author did not pass these very words."""
    return [
        use.observation.text
        for use in uses
        if use.observation and not use.observation.failed and not use.observation.sources
        if not any(occurs(quote, text) for text in argument_texts(use.intent.arguments))
    ]
