"""What can be checked without a model: citations, quotations and figures."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from moothall.checks.grounded.sources import Sources
from moothall.checks.grounded.tool_figures import argument_texts
from moothall.formats.text import decode
from moothall.parsing.quantities import Evidence, Quantity, figures_in
from moothall.parsing.quotations.citations import CitedSentence
from moothall.parsing.quotations.elisions import count_negations
from moothall.parsing.quotations.matching import is_cited_title, is_scare_quote, occurs
from moothall.protocol.work.tool_uses import Use
from moothall.runtime.work import Draft, Work

_MAX_FILE_CHARACTERS = 50_000
"""Of a file's characters. A sum that starts further in has used a tool to get there."""
_ABOUT_THE_ASKER = re.compile(r"(?i)\byour?\b")


def given_texts(draft: Draft, work: Work) -> Iterator[str]:
    """The request, its inputs and its text files, which are decoded only if they are needed."""
    files = (decode(file.content) or "" for file in work.artifacts)
    seen = set()
    for text in chain([draft.goal, draft.question], draft.inputs.values(), files):
        if text not in seen:  # an input may be a file too
            seen.add(text)
            yield text[:_MAX_FILE_CHARACTERS]


def find_literal_faults(
    sentences: Sequence[CitedSentence], sources: Sources, request: str
) -> list[str]:
    """What is wrong with the sentences' citations, quotations and figures, for their author.

    A sentence may repeat a figure of the `request` to deny it, or to speak of the asker's case.
    """
    retrieved = sources.passages
    computed = sources.tool_figures.evidence
    asked = Evidence([request])
    files = {*retrieved, *(name.rpartition("#")[0] or name for name in retrieved)}
    names = ", ".join(f"[{name}]" for name in list(retrieved)[:12])
    remedy = f"Cite these, exactly as written: {names}." if names else "Search for a source first."

    @cache
    def evidence_of(cites: tuple[str, ...]) -> Evidence:
        return Evidence(sources.cited_without_echo(cites))

    def unsupported_figures(sentence: CitedSentence) -> Iterator[Quantity]:
        figures = figures_in(sentence.text, files)
        shows_working = any(figure in computed for figure in figures)
        may_repeat = count_negations(sentence.text) or _ABOUT_THE_ASKER.search(sentence.text)
        for figure in figures:
            is_operand = shows_working and sources.tool_figures.is_operand(figure)
            is_repeated = may_repeat and figure in asked
            cited = evidence_of(tuple(sentence.cites))
            if not (is_operand or is_repeated or _is_supported(figure, cited, computed)):
                yield figure

    def faults_of(sentence: CitedSentence) -> Iterator[str]:
        if unknown := [name for name in sentence.cites if name not in retrieved]:
            yield f"[{unknown[0]:.200}] names no passage that was retrieved. {remedy}"
            return
        where = " or ".join(f"[{name}]" for name in sentence.cites[:5]) or "a cited passage"
        cited = sources.cited_without_echo(sentence.cites) if sentence.quotes else []
        for quote in sentence.quotes:
            if is_scare_quote(quote, sentence.text):
                continue
            texts = cited or _results_that_could_hold(quote, sources.uses)
            if not any(
                occurs(quote, text, sentence.text) or is_cited_title(quote, text) for text in texts
            ):
                yield (
                    f'The quotation "{quote:.200}" is not in {where}, or not in that sense. '
                    "Quote it word for word."
                )
        for figure in unsupported_figures(sentence):
            yield (
                f"The figure {figure.written}, in {sentence.text[:100]!r}, is not in {where}, "
                "and no tool gave it from known figures. Cite or compute it, or leave it out."
            )

    if found := list(dict.fromkeys(fault for each in sentences for fault in faults_of(each))):
        return found
    if any(each.cites for each in sentences):
        return []
    if any(figure in computed for each in sentences for figure in figures_in(each.text)):
        return []
    return [f"The draft cites nothing. Put a passage's [name] after each claim. {remedy}"]


def _is_supported(figure: Quantity, cited: Evidence, computed: Evidence) -> bool:
    if figure in cited or figure in computed:
        return True
    return cited.bears_out(figure) and computed.bears_out(figure)


def _results_that_could_hold(quote: str, uses: Sequence[Use]) -> list[str]:
    """The results of the tools that the author did not hand these very words."""
    return [
        use.observation.text
        for use in uses
        if use.observation and not use.observation.failed and not use.observation.sources
        if not any(occurs(quote, text) for text in argument_texts(use.intent.arguments))
    ]
