"""Word, PowerPoint and OpenDocument files, from anydoc's model of them.

Its own Markdown would leave merged cells empty, and put marks of emphasis inside words.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import indent

import anydoc

from moothall.formats import markdown
from moothall.formats.documents.office.preprocess import preprocess
from moothall.formats.markdown import paragraphs


def read(content: bytes) -> str:
    document = anydoc.to_document(preprocess(content))
    writer = _Writer({note.id: number for number, note in enumerate(document.notes, 1)})
    notes = (f"[^{n}]: {writer.blocks(note.blocks)}" for n, note in enumerate(document.notes, 1))
    return paragraphs([writer.blocks(document.blocks), *notes])


class _Writer:
    def __init__(self, notes: dict[str, int]) -> None:
        self._notes = notes

    def blocks(self, blocks: Sequence[anydoc.Block]) -> str:
        return paragraphs(map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                title = " ".join(self._line(block.content).split())
                return title and f"{'#' * (block.level or 1)} {title}"
            case "list" if items := block.list:
                return "\n".join(self._items(items))
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                return indent(self.blocks(block.blocks or ()), "> ")
            case "code_block":
                return f"```\n{block.text}\n```"
            case "math":
                return f"$${_formula(block.text)}$$"
        return self._line(block.content).strip()

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            text = indent(self.blocks(item.blocks).replace("\n\n", "\n"), "  ").lstrip()
            yield f"{item.marker_label or markdown.list_label(items.marker, number)} {text}"

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        texts = [[self.blocks(s.cell.blocks) if s.cell else "" for s in row] for row in grid]
        if table.kind == "layout":
            return paragraphs(text for row in texts for text in row)
        for row, slots in zip(texts, grid, strict=True):
            for column, slot in enumerate(slots):
                if slot.origin_row is not None and slot.origin_col is not None:
                    row[column] = texts[slot.origin_row][slot.origin_col]
        return markdown.table(texts)

    def _line(self, inlines: Sequence[anydoc.Inline] | None) -> str:
        runs = groupby(inlines or (), lambda inline: bool(inline.style and inline.style.strike))
        texts = ((is_struck, "".join(map(self._inline, run))) for is_struck, run in runs)
        return "".join(
            markdown.strikethrough(text) if is_struck else text for is_struck, text in texts
        )

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link" if target := inline.target:
                text = self._line(inline.content)
                is_told = target.kind != "external" or target.value.removeprefix("mailto:") in text
                return text if is_told else f"[{text}]({target.value})"
            case "image":
                return f"[Picture: {' '.join(inline.alt.split())}]" if inline.alt else ""
            case "note_ref":
                return f"[^{self._notes.get(inline.note_id or '', '')}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${_formula(inline.text)}$"
            case "checkbox":
                return f"{markdown.checkbox(bool(inline.checked))} "
        return inline.text or ""


def _formula(latex: str | None) -> str:
    """Without the command for upright type, which would part a figure from its sign."""
    return re.sub(r"\\mathrm\{([^{}]*)\}", r" \1 ", latex or "").replace("  ", " ").strip()
