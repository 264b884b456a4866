"""An answer's sentences, each with what it cites and quotes."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from moothall.reading.figures import unnumbered

_CITED, _QUOTED = "\ue000", "\ue001"
"""Stand for a citation and a quotation while a paragraph is cut into sentences."""

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_QUOTE = r'(?<!\d)"(?P<straight>[^"]+)"|[“„«](?P<curly>[^“”„«»]+)[”“»]'
_LINK = r"\[(?P<label>[^\[\]\n]*)\]\((?P<address>(?:[^\s()]|\([^\s()]*\))+)\)"
_PIECE = re.compile(rf"{_QUOTE}|{_LINK}|[\[【](?P<names>[^\[\]【】\n]+)[\]】]")
_FOOTNOTE = re.compile(r"(?m)^[-* ]*\[\^?(\w{1,3})\]:? (.+)")
_SENTENCE_END = re.compile(
    rf"(?<=[a-z0-9)%{_CITED}{_QUOTED}][.!?])(?:\s*{_CITED})*\s+(?![a-z{_CITED}])"
)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+|#]|\d+[.)] ))")
_BLOCK_QUOTE = re.compile(r"(?m)(?:^[ \t]*>.*\n?)+")
_OMISSION = re.compile(r"\[[^\]\s]{0,20}\]|\.\.\.|…")


class Sentence(NamedTuple):
    text: str
    """Without its citations."""
    cites: list[str]
    """Its own, or else its paragraph's, or else the whole answer's."""
    quotes: list[str]


def sentences_of(answer: str, known: Collection[str]) -> list[Sentence]:
    """A citation is [name], [name; name], a link, or a footnote that gives one of `known`."""
    names = {name: name for name in known}
    for mark, note in _FOOTNOTE.findall(answer):
        if given := max((name for name in known if name in note), key=len, default=None):
            names.setdefault(mark, given)

    def inert(code: re.Match[str]) -> str:
        return code[0] if code[0].strip("`[]") in names else re.sub(r'[\[\]"“”]', " ", code[0])

    plain = _CODE.sub(inert, re.sub(f"[{_CITED}{_QUOTED}]", " ", answer))
    paragraphs = _PARAGRAPH_END.split(_BLOCK_QUOTE.sub(lambda block: f"\n\n{block[0]}\n\n", plain))
    sentences = [each for text in paragraphs for each in _sentences(unnumbered(text), names)]
    everything = list(dict.fromkeys(name for sentence in sentences for name in sentence.cites))
    return [sentence._replace(cites=sentence.cites or everything) for sentence in sentences]


def occurs(quote: str, passage: str) -> bool:
    """Word for word, but for case, spacing and punctuation, and for marked omissions."""
    rest = _words(passage)
    for part in filter(str.strip, map(_words, _OMISSION.split(quote))):
        _, found, rest = rest.partition(part)
        if not found:
            return False
        rest = f" {rest}"
    return True


def _sentences(paragraph: str, names: dict[str, str]) -> Iterator[Sentence]:
    cites: list[list[str]] = []
    quotes: list[str] = []

    def mark(piece: re.Match[str]) -> str:
        if quote := piece["straight"] or piece["curly"]:
            quotes.append(quote)
            return _QUOTED
        if piece["address"]:
            label = _named(piece["label"], names)
            cites.append([label if label in names else _named(piece["address"], names)])
            return _CITED if label in names or label.isdigit() else piece["label"] + _CITED
        if (whole := _named(piece["names"], names)) in ("", "x", "sic", "…", "..."):
            return ""
        parts = [whole] if whole in names else re.split(r"\s*;\s*|,\s+", whole)
        cites.append([_named(part, names) for part in parts])
        return _CITED

    marked, start = _PIECE.sub(mark, paragraph), 0
    everything = [name for each in cites for name in each]
    is_quote = paragraph.lstrip().startswith(">")
    ends = () if is_quote else (end.end() for end in _SENTENCE_END.finditer(marked))
    for end in (*ends, len(marked)):
        text, start = marked[start:end], end
        own = [name for _ in range(text.count(_CITED)) for name in cites.pop(0)]
        quoted = [quotes.pop(0) for _ in range(text.count(_QUOTED))]
        for quote in quoted:
            text = text.replace(_QUOTED, f'"{quote}"', 1)
        text = text.replace(_CITED, "").strip()
        if is_quote and not text.lstrip("> *_").startswith('"'):
            quoted = [re.sub(r"(?m)^[ \t>]*(?:[—–].*)?", "", text)]  # without its attribution
        if text or own:
            yield Sentence(text, own or everything, quoted)


def _named(written: str, names: dict[str, str]) -> str:
    """The known name that this spells, or else itself."""
    name = " ".join(written.split())
    bare = re.sub(r"(?i)^(?:sources?|see):? ", "", name).strip("`*^ ")
    page = bare.partition("#")[0] if "://" in bare else bare
    return next((names[each] for each in (name, bare, page) if each in names), name)


def _words(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", folded)
    return f" {' '.join(words)} "
