"""Write a Word, PowerPoint or OpenDocument file as Markdown, from anydoc's model of it.

anydoc's own Markdown would leave merged cells empty, and put marks of emphasis inside words. What
its model lacks is written into the file's text before anydoc parses it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import indent

import anydoc

from moothall.formats import markdown
from moothall.formats.documents.office import open_document, slides, word
from moothall.formats.documents.office.package import Package
from moothall.formats.text import collapse_spaces


def read(content: bytes) -> str:
    package = Package(content)
    for file_format in (word, slides, open_document):  # each finds only its own parts
        file_format.preprocess(package)
    return _Writer(anydoc.to_document(package.to_bytes())).write()


class _Writer:
    def __init__(self, document: anydoc.Document) -> None:
        self._document = document
        self._note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}

    def write(self) -> str:
        """Return the body, followed by its footnotes."""
        notes = enumerate(self._document.notes, 1)
        footnotes = (f"[^{number}]: {self._blocks(note.blocks)}" for number, note in notes)
        return markdown.paragraphs([self._blocks(self._document.blocks), *footnotes])

    def _blocks(self, blocks: Sequence[anydoc.Block]) -> str:
        return markdown.paragraphs(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                title = collapse_spaces(self._line(block.content))
                return f"{'#' * (block.level or 1)} {title}" if title else ""
            case "list" if block.list:
                return "\n".join(self._list_items(block.list))
            case "table" if block.table:
                return self._table(block.table)
            case "block_quote":
                return indent(self._blocks(block.blocks or ()), "> ")
            case "code_block":
                return f"```\n{block.text}\n```"
            case "math":
                return f"$${_simplify_latex(block.text)}$$"
        return self._line(block.content).strip()

    def _list_items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            text = indent(self._blocks(item.blocks).replace("\n\n", "\n"), "  ").lstrip()
            yield f"{item.marker_label or markdown.list_label(items.marker, number)} {text}"

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        texts = [
            [self._blocks(slot.cell.blocks) if slot.cell else "" for slot in row] for row in grid
        ]
        if table.kind == "layout":
            return markdown.paragraphs(text for row in texts for text in row)
        for row, slots in zip(texts, grid, strict=True):
            for column, slot in enumerate(slots):
                if slot.origin_row is not None and slot.origin_col is not None:  # a merged cell
                    row[column] = texts[slot.origin_row][slot.origin_col]
        return markdown.table(texts)

    def _line(self, inlines: Sequence[anydoc.Inline] | None) -> str:
        parts = []
        for is_struck, run in groupby(inlines or (), _is_struck):
            text = "".join(map(self._inline, run))
            parts.append(markdown.strikethrough(text) if is_struck else text)
        return "".join(parts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link" if inline.target:
                text = self._line(inline.content)
                address = inline.target.value
                if inline.target.kind != "external" or address.removeprefix("mailto:") in text:
                    return text
                return f"[{text}]({address})"
            case "image":
                return f"[Picture: {collapse_spaces(inline.alt)}]" if inline.alt else ""
            case "note_ref":
                return f"[^{self._note_numbers.get(inline.note_id or '', '')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${_simplify_latex(inline.text)}$"
            case "checkbox":
                return f"{markdown.checkbox(bool(inline.checked))} "
        return inline.text or ""


def _is_struck(inline: anydoc.Inline) -> bool:
    return bool(inline.style and inline.style.strike)


def _simplify_latex(latex: str | None) -> str:
    """Remove the command for upright type, which would part a figure from its sign."""
    return re.sub(r"\\mathrm\{([^{}]*)\}", r" \1 ", latex or "").replace("  ", " ").strip()
