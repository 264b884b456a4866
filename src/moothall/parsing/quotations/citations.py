"""Split an answer into sentences, each with its citations and its quotations."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from moothall.formats.text import collapse_spaces
from moothall.parsing.languages import detect_language
from moothall.parsing.quantities.evidence import strip_numbering
from moothall.parsing.quotations.matching import QUOTATION, normalize_quote_marks

# These stand for a citation and a quotation while a paragraph is cut into sentences.
_CITED = "\ue000"
_QUOTED = "\ue001"

_CODE = re.compile(r"```.*?```|``[^`\n]+``|`[^`\n]*`", re.DOTALL)
_LINK = r"\[(?P<label>[^\[\]\n]*)\]\((?P<address>(?:[^\s()]|\([^\s()]*\))+)\)"
_PIECE = re.compile(rf"(?P<quotation>{QUOTATION})|{_LINK}|[\[【](?P<names>[^\[\]【】\n]+)[\]】]")
_FOOTNOTE = re.compile(r"(?m)^[-* ]*\[\^?(\w{1,3})\]:? (.+)")
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+|#]|\d+[.)] ))")
_BLOCK_QUOTE = re.compile(r"(?m)(?:^[ \t]*>.*\n?)+")
_CALLOUT = re.compile(
    r"(?i)[> ]*(?:[^\w\s*\"“>]+ ?)?(?:\*\*|!)?(?:note|tip|warning|important|caution)\b"
)
"""Opens a block quote that sets off the author's own words."""
_IN_PARENTHESES = re.compile(r"(?<!\])\(([^()\n]*\w[./#]\w[^()\n]*)\)")
_NO_CITATION = re.compile(r"(?i)|x|sic|…|\.\.\.|![a-z]+")


class CitedSentence(NamedTuple):
    """One sentence of an answer."""

    text: str
    """Without its citations, and with its quotations in straight double quotes."""
    cites: list[str]
    """Its own citations, or else its paragraph's, or else the whole answer's."""
    quotes: list[str]


def split_cited_sentences(answer: str, known: Collection[str]) -> list[CitedSentence]:
    """Return the answer's sentences.

    A citation is [name], [name; name], a link, or a footnote that gives one of the `known` names.
    """
    names = {name: name for name in known}
    for mark, note in _FOOTNOTE.findall(answer):
        mentioned = [name for name in known if name and name in note]
        if mentioned:
            names.setdefault(mark, max(mentioned, key=len))

    def inert(code: re.Match[str]) -> str:
        """Blank out brackets and quotes in code, which cite and quote nothing."""
        return code[0] if code[0].strip("`[]") in names else re.sub(r"[\[\]\"“”']", " ", code[0])

    def bracketed(aside: re.Match[str]) -> str:
        """Turn an aside such as "(source: report.pdf#2)" into a citation."""
        return f"[{aside[1]}]" if _resolve_name(aside[1], names) in names else aside[0]

    plain = _CODE.sub(inert, re.sub(f"[{_CITED}{_QUOTED}]", " ", normalize_quote_marks(answer)))
    plain = _IN_PARENTHESES.sub(bracketed, plain)
    paragraphs = _PARAGRAPH_END.split(_BLOCK_QUOTE.sub(lambda block: f"\n\n{block[0]}\n\n", plain))
    sentences = [
        each for text in paragraphs for each in _parse_paragraph(strip_numbering(text), names)
    ]
    everything = list(dict.fromkeys(name for sentence in sentences for name in sentence.cites))
    return [sentence._replace(cites=sentence.cites or everything) for sentence in sentences]


def _parse_paragraph(paragraph: str, names: dict[str, str]) -> Iterator[CitedSentence]:
    cites: list[list[str]] = []
    quotes: list[str] = []

    def mark(piece: re.Match[str]) -> str:
        if piece["quotation"]:
            quotes.append(piece["quotation"][1:-1])
            return _QUOTED
        if piece["address"]:
            label = _resolve_name(piece["label"], names)
            cites.append([label if label in names else _resolve_name(piece["address"], names)])
            # A link that has its parentheses to itself, as in "([Wikipedia](…))", only cites.
            is_aside = paragraph[: piece.start()].endswith("(") and paragraph.startswith(
                ")", piece.end()
            )
            only_cites = label in names or label.isdigit() or (is_aside and len(label.split()) <= 3)
            return _CITED if only_cites else piece["label"] + _CITED
        whole = _resolve_name(piece["names"], names)
        if _NO_CITATION.fullmatch(whole):
            return ""
        parts = [whole] if whole in names else re.split(r"\s*[;；]\s*|,\s+", whole)
        cites.append([_resolve_name(part, names) for part in parts])
        return _CITED

    marked = _PIECE.sub(mark, paragraph)
    everything = [name for each in cites for name in each]
    is_block_quote = paragraph.lstrip().startswith(">") and not _CALLOUT.match(
        paragraph.lstrip().replace("[", "")
    )
    for text in [marked] if is_block_quote else _split_sentences(marked):
        own = [name for _ in range(text.count(_CITED)) for name in cites.pop(0)]
        quoted = [quotes.pop(0) for _ in range(text.count(_QUOTED))]
        for quote in quoted:
            text = text.replace(_QUOTED, f'"{quote}"', 1)
        text = text.replace(_CITED, "").strip()
        if is_block_quote and not text.lstrip("> *_").startswith('"'):
            quoted = [re.sub(r"(?m)^[ \t>]*(?:[—–].*)?", "", text)]  # without its attribution
        if text or own:
            yield CitedSentence(text, list(dict.fromkeys(own or everything)), quoted)


def _split_sentences(marked: str) -> list[str]:
    """Cut a paragraph into sentences. A citation just after a full stop stays with it."""
    from sentencex import segment

    plain = marked.replace(_CITED, " ").replace(_QUOTED, "0").replace("\n", " ")
    # A full stop after a citation is no abbreviation's, whatever follows it.
    starts = {end.end() for end in re.finditer(rf"{_CITED}[.!?]\s+(?=[^\s{_CITED}])", marked)}
    place = 0
    for sentence in filter(None, map(str.strip, segment(detect_language(plain), plain))):
        start = plain.find(sentence, place)
        if start >= 0:
            starts.add(start if place else 0)
            place = start + len(sentence)
    return [marked[start:end] for start, end in pairwise(sorted({0, *starts, len(marked)}))]


def _resolve_name(written: str, names: dict[str, str]) -> str:
    """Return the known name that this text spells, or else the text itself."""
    name = collapse_spaces(written)
    bare = re.sub(r"(?i)^(?:sources?|see):? ", "", name).strip("`*^ ")
    page = bare.partition("#")[0] if "://" in bare else bare
    return next((names[each] for each in (name, bare, page) if each in names), name)
