"""Split a document into passages that can each be found, read and cited alone."""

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

_MAX_LENGTH = 900
"""Characters in a passage. The embedding model reads little more than that."""
_MAX_HEADING_LENGTH = 200
_PROSE_SPLITTER = TextSplitter(_MAX_LENGTH)
_RECORD_SPLITTER = TextSplitter(500)
_TABLE = re.compile(
    r"^(?P<head>(?:[^|\n].{0,299}\n\n){0,2}\|.{0,3000}\n\|[-:| ]+\n)(?P<rows>(?:\|.*\n?)+)", re.M
)
"""A Markdown table. Its head is the header and the short lines above it, which are its title."""


class Chunk(NamedTuple):
    """A passage, with the document's title and the headings that it stands under."""

    title: str
    heading: str
    text: str

    def __str__(self) -> str:
        place = " / ".join(dict.fromkeys(filter(None, (self.title, self.heading))))
        return f"{place}: {self.text}"


class _Section(NamedTuple):
    heading: str
    """All the headings above the text, joined by " / "."""
    text: str


class _Heading(NamedTuple):
    level: int
    title: str
    first_line: int
    end_line: int


def split_document(name: str, content: bytes) -> list[Chunk]:
    """Return the file's passages. Raise SetupError, with its name, if it cannot be read."""
    path = PurePosixPath(name)
    kind = detect_kind(name, content)
    title = re.sub(r"[\s_]+", " ", path.stem)
    if not kind and is_table_file(name):
        return [Chunk(title, "", text) for text in _split_records(name, content)]

    text = file_text(name, content)
    is_markdown = kind or path.suffix.lower() in (".md", ".markdown")
    sections = list(_split_sections(text)) if is_markdown else [_Section("", text)]
    page_title = re.match("# (.+)", text) if kind == "page" else None
    if page_title:
        title = page_title[1][:_MAX_HEADING_LENGTH]
    elif kind not in ("pdf", "workbook"):  # their top headings are only "Page 1" or "Sheet 1"
        title, sections = _extract_title(title, sections)
    return [
        Chunk(title, section.heading.removeprefix(f"{title} / "), passage)
        for section in sections
        for passage in _split_passages(section.text)
    ]


def _split_passages(text: str) -> Iterator[str]:
    """Split a section. Each part of a table repeats the table's title and header."""
    start = 0
    for table in _TABLE.finditer(text) if len(text) > _MAX_LENGTH else ():
        yield from _PROSE_SPLITTER.chunks(text[start : table.start()])
        row_splitter = TextSplitter(max(_MAX_LENGTH - len(table["head"]), _MAX_LENGTH // 2))
        yield from (table["head"] + rows for rows in row_splitter.chunks(table["rows"]))
        start = table.end()
    yield from _PROSE_SPLITTER.chunks(text[start:])


def _extract_title(default: str, sections: list[_Section]) -> tuple[str, list[_Section]]:
    """Make a title of the heading that the whole document stands under, if there is one."""
    top_headings = {heading.partition(" / ")[0] for heading, _ in sections if heading}
    if len(top_headings) != 1 or "" in top_headings:
        return default, sections
    below_title = [_Section(heading.partition(" / ")[2], text) for heading, text in sections]
    return top_headings.pop(), below_title


def _split_sections(markdown: str) -> Iterator[_Section]:
    """Split Markdown at its headings. A heading with nothing under it is its own text."""
    lines = markdown.split("\n")
    tokens = MarkdownIt().disable(["inline", "lheading"]).parse(markdown)
    headings = [
        _Heading(int(token.tag[1]), title.content, *token.map)
        for token, title in pairwise(tokens)
        if token.type == "heading_open" and token.map
    ]
    start = _Heading(0, "", 0, 0)
    end = _Heading(0, "", len(lines), len(lines))
    titles_by_level: dict[int, str] = {}
    for heading, following in pairwise([start, *headings, end]):
        titles_by_level = {
            level: title for level, title in titles_by_level.items() if level < heading.level
        }
        if heading.title:
            titles_by_level[heading.level] = heading.title[:_MAX_HEADING_LENGTH]
        text = "\n".join(lines[heading.end_line : following.first_line]).strip()
        is_in_subsections = (
            following.level > heading.level and len(heading.title) <= _MAX_HEADING_LENGTH
        )
        if not text and not is_in_subsections:
            text = heading.title
        if text:
            yield _Section(" / ".join(titles_by_level.values()), text)


def _split_records(name: str, content: bytes) -> Iterator[str]:
    """Split a file of records. Each cell comes with its column's name, in place of a header."""
    for table in read_tables(name, content, typed=False):
        records = []
        for row in table.rows:
            cells = zip(table.columns, row, strict=True)
            records.append("; ".join(f"{key}: {cell}" for key, cell in cells if cell is not None))
        for part in _RECORD_SPLITTER.chunks("\n\n".join(records)):
            yield f"{table.title:.300}\n{part}".lstrip()
