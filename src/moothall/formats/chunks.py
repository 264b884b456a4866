"""A document as passages that can each be found, read and cited alone."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from markdown_it import MarkdownIt
from semantic_text_splitter import TextSplitter

from moothall.formats.documents.extract import file_text
from moothall.formats.kinds import detect_kind
from moothall.formats.tables.reader import is_table_file, read_tables

_SIZE = 900
"""Characters. The embedding model reads little more than that."""
_SPLITTER, _ROWS = TextSplitter(_SIZE), TextSplitter(500)
_TABLE = re.compile(
    r"^(?P<head>(?:[^|\n].{0,299}\n\n){0,2}\|.{0,3000}\n\|[-:| ]+\n)(?P<rows>(?:\|.*\n?)+)", re.M
)
"""The head is the header, and the short lines above it, which are its title."""


class Chunk(NamedTuple):
    title: str
    """The document's."""
    heading: str
    text: str

    def __str__(self) -> str:
        place = " / ".join(dict.fromkeys(filter(None, (self.title, self.heading))))
        return f"{place}: {self.text}"


def split_document(name: str, content: bytes) -> list[Chunk]:
    """Raises a SetupError that names the document and what is wrong with it."""
    file, kind = PurePosixPath(name), detect_kind(name, content)
    title = re.sub(r"[\s_]+", " ", file.stem)
    if not kind and is_table_file(name):
        return [Chunk(title, "", text) for text in _rows(name, content)]
    sections = [("", text := file_text(name, content))]
    if kind or file.suffix.lower() in (".md", ".markdown"):
        sections = list(_sections(text))
    if kind == "page" and (own := re.match("# (.+)", text)):
        title = own[1][:200]
    elif kind not in ("pdf", "workbook"):
        title, sections = _titled(title, sections)
    return [
        Chunk(title, heading.removeprefix(f"{title} / "), passage)
        for heading, body in sections
        for passage in _passages(body)
    ]


def _passages(text: str) -> Iterator[str]:
    """Each part of a table comes with its title and its header."""
    start = 0
    for table in _TABLE.finditer(text) if len(text) > _SIZE else ():
        yield from _SPLITTER.chunks(text[start : table.start()])
        rows = TextSplitter(max(_SIZE - len(table["head"]), _SIZE // 2))
        yield from (table["head"] + part for part in rows.chunks(table["rows"]))
        start = table.end()
    yield from _SPLITTER.chunks(text[start:])


def _titled(name: str, sections: list[tuple[str, str]]) -> tuple[str, list[tuple[str, str]]]:
    """A heading that all of the document stands under is its title."""
    first, *others = {heading.partition(" / ")[0] for heading, _ in sections if heading} or {""}
    if others or not first:
        return name, sections
    return first, [(heading.partition(" / ")[2], body) for heading, body in sections]


def _sections(markdown: str) -> Iterator[tuple[str, str]]:
    """Each text with all the headings above it. A heading with nothing under it is its own text."""
    lines = markdown.split("\n")
    tokens = MarkdownIt().disable(["inline", "lheading"]).parse(markdown)
    headings = [
        (int(token.tag[1]), title.content, token.map[0], token.map[1])
        for token, title in pairwise(tokens)
        if token.type == "heading_open" and token.map
    ]
    above: dict[int, str] = {}
    for (level, title, _, start), (below, _, end, _) in pairwise(
        [(0, "", 0, 0), *headings, (0, "", len(lines), 0)]
    ):
        above = {rank: text for rank, text in above.items() if rank < level}
        above |= {level: title[:200]} if title else {}
        if body := "\n".join(lines[start:end]).strip() or title * (
            below <= level or len(title) > 200
        ):
            yield " / ".join(above.values()), body


def _rows(name: str, content: bytes) -> Iterator[str]:
    """Each cell comes with its column's name, since a passage has no header."""
    for table in read_tables(name, content, typed=False):
        cells = (zip(table.columns, row, strict=True) for row in table.rows)
        lines = ("; ".join(f"{c}: {cell}" for c, cell in row if cell is not None) for row in cells)
        for part in _ROWS.chunks("\n\n".join(lines)):
            yield f"{table.title:.300}\n{part}".lstrip()
