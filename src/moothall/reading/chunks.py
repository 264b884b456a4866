"""A document as passages that can each be found, read and cited alone."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from markdown_it import MarkdownIt
from semantic_text_splitter import TextSplitter

from moothall.errors import SetupError
from moothall.reading.office import document_text
from moothall.reading.tables import is_table, read_tables
from moothall.reading.text import decode, is_document

_SPLITTER = TextSplitter(900)
"""Characters. The embedding model reads little more than that."""
_ROWS = TextSplitter(500)


class Chunk(NamedTuple):
    title: str
    """The document's."""
    heading: str
    text: str

    def __str__(self) -> str:
        place = " / ".join(dict.fromkeys(filter(None, (self.title, self.heading))))
        return f"{place}: {self.text}"


def chunks_of(name: str, content: bytes) -> list[Chunk]:
    """Raises a SetupError that names the document and what is wrong with it."""
    file = PurePosixPath(name)
    title, suffix = re.sub(r"[\s_]+", " ", file.stem), file.suffix.lower()
    if is_document(content):
        sections = [("", document_text(name, content))]
    elif is_table(name):
        return [Chunk(title, "", text) for text in _rows(name, content)]
    elif (text := decode(content)) is None or text.startswith("{\\rtf"):
        raise SetupError(f"{name} is not text, Markdown, HTML, PDF, docx or a table. Convert it.")
    elif suffix in (".html", ".htm", ".xhtml") or re.match(r"(?i)\s*<(!doctype )?html", text):
        title, sections = _titled(title, list(_sections(_markdown_from(name, text))))
    elif suffix in (".md", ".markdown"):
        title, sections = _titled(title, list(_sections(text)))
    else:
        sections = [("", text)]
    return [Chunk(title, head, part) for head, body in sections for part in _SPLITTER.chunks(body)]


def _titled(name: str, sections: list[tuple[str, str]]) -> tuple[str, list[tuple[str, str]]]:
    """A heading that opens the document is its title."""
    return (sections[0][0] if sections else "") or name, sections


def _sections(markdown: str) -> Iterator[tuple[str, str]]:
    lines, tokens = markdown.split("\n"), MarkdownIt().disable("inline").parse(markdown)
    heading, start = "", 0
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            if (body := "\n".join(lines[start : token.map[0]])).strip() or heading:
                yield heading, body
            heading, start = tokens[place + 1].content[:200], token.map[1]
    yield heading, "\n".join(lines[start:]).strip() or heading


def _markdown_from(name: str, html: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for unread in page(["title", "script", "style", "nav", "template", "svg"]):
        unread.decompose()
    converter = MarkdownConverter(
        heading_style="atx",
        strip=["a", "img", "b", "i", "em", "strong"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    try:
        return f"# {title}\n\n" * bool(title) + converter.convert_soup(page)
    except RecursionError:
        raise SetupError(f"{name} is nested too deeply. Save it as text.") from None


def _rows(name: str, content: bytes) -> Iterator[str]:
    """Each cell comes with its column's name, since a passage has no header."""
    for table in read_tables(name, content, typed=False):
        cells = (zip(table.columns, row, strict=True) for row in table.rows)
        lines = ("; ".join(f"{c}: {cell}" for c, cell in row if cell is not None) for row in cells)
        yield from _ROWS.chunks("\n\n".join(lines))
