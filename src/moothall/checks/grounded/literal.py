"""What can be checked without a model: citations, quotations and figures."""

from collections.abc import Iterator, Mapping, Sequence

from moothall.protocol.uses import Use
from moothall.reading.citations import Sentence, occurs
from moothall.reading.figures import Evidence, figures_in

Passages = Mapping[str, Sequence[str]]
"""By name. Two agents, or two reads of one page, may have different texts under one name."""


def literal_faults(
    sentences: Sequence[Sentence], retrieved: Passages, uses: Sequence[Use]
) -> list[str]:
    seen = (use.observation for use in uses if use.observation and not use.observation.failed)
    results = [each.text for each in seen if each.text and not each.sources]
    computed = Evidence(results)
    figures = {name: Evidence(texts) for name, texts in retrieved.items()}
    files = {*retrieved, *(name.rpartition("#")[0] or name for name in retrieved)}
    names = ", ".join(f"[{name}]" for name in list(retrieved)[:12])
    remedy = f"Cite these, exactly as written: {names}." if names else "Search for a source first."

    def faults_of(sentence: Sentence) -> Iterator[str]:
        if unknown := [name for name in sentence.cites if name not in retrieved]:
            yield f"[{unknown[0]:.200}] names no passage that was retrieved. {remedy}"
            return
        where = " or ".join(f"[{name}]" for name in sentence.cites[:5]) or "a cited passage"
        texts = [text for name in sentence.cites for text in retrieved[name]] or results
        for quote in sentence.quotes:
            if not any(occurs(quote, text) for text in texts):
                yield f'The quotation "{quote:.200}" is not in {where}. Quote it word for word.'
        for figure in figures_in(sentence.text, files):
            if figure not in computed and not any(figure in figures[n] for n in sentence.cites):
                yield (
                    f"The figure {figure.written}, in {sentence.text!r:.100}, is not in {where}, "
                    "and no tool gave it. Cite or compute it, or leave it out."
                )

    if found := list(dict.fromkeys(fault for each in sentences for fault in faults_of(each))):
        return found
    if any(each.cites or any(figures_in(each.text)) for each in sentences):
        return []
    return [f"The draft cites nothing. Put a passage's [name] after each claim. {remedy}"]
