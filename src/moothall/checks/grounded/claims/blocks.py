"""Split Markdown into paragraphs, list items and headings, with each table row as an item."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from moothall.checks.grounded.claims.code_blocks import Place, is_code, split_code_block
from moothall.checks.grounded.language import phrases
from moothall.checks.grounded.language.table_rows import row_as_sentence, split_cells
from moothall.parsing.code.fences import container_prefix

# Without these rules, text that a browser would hide, but a terminal shows, is a paragraph too.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference"])
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_\n]+(?<![.!])\1:?")


@dataclass(frozen=True)
class Block:
    """A run of text that is read as a unit. `place` says whether it came from data or code."""

    text: str
    kind: Literal["paragraph", "item", "heading", "code"]
    place: Place = "prose"


def split_blocks(markdown: str, known: Collection[str]) -> Iterator[Block]:
    """Yield the blocks in order. `known` are the names that the text may cite."""
    lines = re.split(r"\r\n?|\n", markdown)
    surplus: list[str] = []
    inside: list[str] = []
    header: list[str] = []
    row: list[str] = []
    for token in _MARKDOWN.parse(markdown):
        if token.nesting == 1:
            inside.append(token.tag)
        elif token.nesting == -1:
            inside.pop()

        if token.type == "fence":
            yield from _split_fenced_block(token.info, token.content, known)
        elif token.type == "tr_open" and token.map:
            # The parser drops the cells beyond the last column, but the text still shows them.
            line = lines[token.map[0]]
            surplus = split_cells(line.removeprefix(container_prefix(line)))[len(header) :]
        elif token.type == "thead_close":
            header = row
            row = []
            for name in header:
                if phrases.has_statement_verb(name) or phrases.subjects_in(name):
                    yield Block(name, "heading")
        elif token.type == "tr_close" and "tbody" in inside:
            yield Block(row_as_sentence(header, row + surplus), "item")
            row = []
        elif token.type != "inline":
            continue
        elif "tr" in inside:
            row.append(token.content)
        elif re.fullmatch(r"h\d", inside[-1]) or _BOLD_LINE.fullmatch(token.content):
            yield Block(token.content, "heading")
        elif "blockquote" in inside:
            yield Block(re.sub(r"\n[—–] ?", "\n\nSee ", token.content), "paragraph")
        else:
            yield Block(token.content, "item" if "li" in inside else "paragraph")


def _split_fenced_block(info: str, content: str, known: Collection[str]) -> Iterator[Block]:
    if is_code(info):
        yield Block(content, "code")
    for text, place in split_code_block(info, content, known):
        if place == "prose":
            yield from split_blocks(text, known)
        else:
            yield Block(text, "paragraph", place)
