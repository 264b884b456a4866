"""A document as passages that can each be found, read and cited alone."""

import re
from collections.abc import Iterator
from itertools import pairwise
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
    title = stem = re.sub(r"[\s_]+", " ", file.stem)
    suffix = file.suffix.lower()
    if is_document(content):
        sections = [("", document_text(name, content))]
    elif is_table(name):
        return [Chunk(title, "", text) for text in _rows(name, content)]
    elif (text := decode(content)) is None or text.startswith("{\\rtf"):
        raise SetupError(f"{name} is not text, Markdown, HTML, PDF, docx or a table. Convert it.")
    elif suffix in (".html", ".htm", ".xhtml") or re.match(r"(?i)\s*<(!doctype )?html", text):
        own, markdown = _markdown_from(name, text)
        title, sections = _titled(title, list(_sections(markdown)))
        title = (
            " / ".join(dict.fromkeys(filter(None, (own, title if title != stem else "")))) or stem
        )
    elif suffix in (".md", ".markdown"):
        title, sections = _titled(title, list(_sections(text)))
    else:
        sections = [("", text)]
    return [Chunk(title, head, part) for head, body in sections for part in _SPLITTER.chunks(body)]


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


def _markdown_from(name: str, html: str) -> tuple[str, str]:
    """The page's title, and its content."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    for unread in page(["title", "script", "style", "nav", "template", "svg"]):
        unread.decompose()
    converter = MarkdownConverter(
        heading_style="atx",
        sup_symbol="^",
        strip=["a", "img", "b", "i", "em", "strong"],
        escape_asterisks=False,
        escape_underscores=False,
    )
    try:
        return title, converter.convert_soup(page)
    except RecursionError:
        raise SetupError(f"{name} is nested too deeply. Save it as text.") from None


def _rows(name: str, content: bytes) -> Iterator[str]:
    """Each cell comes with its column's name, since a passage has no header."""
    for table in read_tables(name, content, typed=False):
        cells = (zip(table.columns, row, strict=True) for row in table.rows)
        lines = ("; ".join(f"{c}: {cell}" for c, cell in row if cell is not None) for row in cells)
        yield from _ROWS.chunks("\n\n".join(lines))
