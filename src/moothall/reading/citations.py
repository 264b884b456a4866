"""An answer's sentences, each with what it cites and quotes."""

import re
import unicodedata
from collections.abc import Container, Iterator
from typing import NamedTuple

from moothall.reading.figures import LIST_MARK

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_QUOTE = r'(?<![\d])"(?P<straight>[^"]+)"|[“„«](?P<curly>[^“”„«»]+)[”“»]'
_LINK = r"\[(?P<label>[^\[\]\n]*)\]\((?P<address>(?:[^\s()]|\([^\s()]*\))+)\)"
_PIECE = re.compile(rf"{_QUOTE}|{_LINK}|\[(?P<names>[^\[\]\n]+)\]")
_CITED, _QUOTED = "\ue000", "\ue001"
_SENTENCE_END = re.compile(
    rf"(?<=[a-z0-9)%{_CITED}{_QUOTED}][.!?])(?:\s*{_CITED})*\s+(?![a-z{_CITED}])"
)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+|#]|\d+[.)] ))")
_OMISSION = re.compile(r"\[[^\]]*\]|\.\.\.|…")


class Sentence(NamedTuple):
    text: str
    """Without its citations."""
    cites: list[str]
    """Its own, or else its paragraph's."""
    quotes: list[str]


def sentences_of(answer: str, known: Container[str]) -> Iterator[Sentence]:
    """A citation is [name], [name; name] or a link. `known` names are never split."""
    plain = _CODE.sub(lambda code: re.sub(r'[\[\]"“”]', " ", code[0]), answer)
    for paragraph in _PARAGRAPH_END.split(re.sub(f"[{_CITED}{_QUOTED}]", " ", plain)):
        marked, cites, quotes = _marked(LIST_MARK.sub("", paragraph), known)
        everything, start = [name for names in cites for name in names], 0
        for end in (*(m.end() for m in _SENTENCE_END.finditer(marked)), len(marked)):
            text, start = marked[start:end], end
            own = [name for _ in range(text.count(_CITED)) for name in cites.pop(0)]
            quoted = [quotes.pop(0) for _ in range(text.count(_QUOTED))]
            if (lines := text.strip().split("\n")) and all(line[:1] == ">" for line in lines):
                quoted = quoted or [
                    " ".join(line.lstrip("> ") for line in lines).replace(_CITED, "")
                ]
            for quote in quoted:
                text = text.replace(_QUOTED, f'"{quote}"', 1)
            if text.strip():
                yield Sentence(text.replace(_CITED, "").strip(), own or everything, quoted)


def occurs(quote: str, passage: str) -> bool:
    """Word for word, but for case, spacing and punctuation, and for marked omissions."""
    rest = _words(passage)
    for part in map(_words, _OMISSION.split(quote)):
        _, found, rest = rest.partition(part) if part.strip() else ("", " ", rest)
        if not found:
            return False
        rest = f" {rest.lstrip()}"
    return True


def _words(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", folded)
    return f" {' '.join(words)} "


def _marked(paragraph: str, known: Container[str]) -> tuple[str, list[list[str]], list[str]]:
    cites: list[list[str]] = []
    quotes: list[str] = []

    def mark(piece: re.Match[str]) -> str:
        if quote := piece["straight"] or piece["curly"]:
            quotes.append(quote)
            return _QUOTED
        if piece["address"]:
            named = piece["label"] in known
            cites.append([piece["label"] if named else piece["address"]])
            return _CITED if named or piece["label"].isdigit() else piece["label"] + _CITED
        names = " ".join(piece["names"].split())
        if not names or names in ("x", "sic", "…", "..."):
            return ""
        cites.append([names] if names in known else re.split(r"\s*;\s*|,\s+", names))
        return _CITED

    return _PIECE.sub(mark, paragraph), cites, quotes
