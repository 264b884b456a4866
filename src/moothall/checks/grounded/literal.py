"""What can be checked without a model: citations, quotations and figures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from moothall.checks.grounded.results import ToolResults, texts_of, without_echo
from moothall.client.work import Draft, Work
from moothall.protocol.uses import Use
from moothall.reading.citations import Sentence
from moothall.reading.quantities import Evidence, Quantity, figures_in
from moothall.reading.quotations import is_title_in, occurs
from moothall.reading.text import decode

_MOST_READ = 50_000
"""Of a file's characters. A sum that starts further in has used a tool to get there."""

Passages = Mapping[str, Sequence[str]]
"""By name. Two agents, or two reads of one page, may have different texts under one name."""


def given_texts(draft: Draft, work: Work) -> Iterator[str]:
    """The request, its inputs and its text files, which are decoded only if they are needed."""
    files = (decode(file.content) or "" for file in work.artifacts)
    seen = set()
    for text in chain([draft.goal, draft.question], draft.inputs.values(), files):
        if text not in seen:  # an input may be a file too
            seen.add(text)
            yield text[:_MOST_READ]


def literal_faults(
    sentences: Sequence[Sentence],
    retrieved: Passages,
    uses: Sequence[Use],
    given: Iterable[str] = (),
) -> list[str]:
    """What is wrong with the sentences' citations, quotations and figures, for their author.

    `given` is what `given_texts` yields. A sum may start from their figures.
    """
    passages = _without_echoes(retrieved, uses)
    computed = ToolResults(uses, chain(given, *passages.values())).evidence
    files = {*retrieved, *(name.rpartition("#")[0] or name for name in retrieved)}
    names = ", ".join(f"[{name}]" for name in list(retrieved)[:12])
    remedy = f"Cite these, exactly as written: {names}." if names else "Search for a source first."

    @cache
    def evidence_of(cites: tuple[str, ...]) -> Evidence:
        return Evidence(text for name in cites for text in passages[name])

    def faults_of(sentence: Sentence) -> Iterator[str]:
        if unknown := [name for name in sentence.cites if name not in retrieved]:
            yield f"[{unknown[0]:.200}] names no passage that was retrieved. {remedy}"
            return
        where = " or ".join(f"[{name}]" for name in sentence.cites[:5]) or "a cited passage"
        cited = [text for name in sentence.cites for text in passages[name]]
        for quote in sentence.quotes:
            texts = cited or _results_that_could_hold(quote, uses)
            if not any(
                occurs(quote, text, sentence.text) or is_title_in(quote, text) for text in texts
            ):
                yield (
                    f'The quotation "{quote:.200}" is not in {where}, or not in that sense. '
                    "Quote it word for word."
                )
        for figure in figures_in(sentence.text, files):
            if not _holds(figure, evidence_of(tuple(sentence.cites)), computed):
                yield (
                    f"The figure {figure.written}, in {sentence.text!r:.100}, is not in {where}, "
                    "and no tool gave it from known figures. Cite or compute it, or leave it out."
                )

    if found := list(dict.fromkeys(fault for each in sentences for fault in faults_of(each))):
        return found
    if any(each.cites for each in sentences):
        return []
    if any(figure in computed for each in sentences for figure in figures_in(each.text)):
        return []
    return [f"The draft cites nothing. Put a passage's [name] after each claim. {remedy}"]


def _holds(figure: Quantity, cited: Evidence, computed: Evidence) -> bool:
    if figure in cited or figure in computed:
        return True
    return cited.bears_out(figure) and computed.bears_out(figure)


def _without_echoes(retrieved: Passages, uses: Sequence[Use]) -> Passages:
    asked_by = {
        source.text: use.intent
        for use in uses
        if use.observation
        for source in use.observation.sources
    }
    return {
        name: [without_echo(text, asked_by[text]) if text in asked_by else text for text in texts]
        for name, texts in retrieved.items()
    }


def _results_that_could_hold(quote: str, uses: Sequence[Use]) -> list[str]:
    """The results of the tools that the author did not hand these very words."""
    return [
        use.observation.text
        for use in uses
        if use.observation and not use.observation.failed and not use.observation.sources
        if not any(occurs(quote, text) for text in texts_of(use.intent.arguments))
    ]
