"""Lay out a PDF page's characters as Markdown: columns of prose, paragraphs and tables.

Every character is kept, so a wrong guess costs only structure.
"""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from moothall.formats import markdown
from moothall.formats.documents.pdf.lines import Row, Span, row_text, to_phrases, to_rows
from moothall.formats.documents.pdf.tables import align_columns, join_wrapped_cells

_PROSE_LENGTH = 25
"""Characters. Most lines of a column of prose have more, and most cells fewer."""


class Layout:
    """Formats a document's pages in order, and repeats the header of a table that runs on."""

    def __init__(self) -> None:
        self._last_header: Row = []

    def format_page(self, spans: list[Span], ruled_tables: list[list[Row]]) -> str:
        """Return the page's text. Annotations and ruled tables go in the nearest column."""
        carried_header = self._last_header
        self._last_header = []
        parts = []
        for rows in _order_blocks(spans, ruled_tables):
            if sum(len(row) > 1 for row in rows) < 2:
                parts.append("\n".join(map(row_text, rows)))
                continue
            if _continues_table(rows[0], carried_header):
                rows = [carried_header, *rows]
            carried_header = []
            self._last_header = rows[0]
            parts.append(markdown.table(align_columns(rows)))
        # PDFium gives a character beyond the first plane as two surrogates.
        encoded = markdown.paragraphs(parts).encode("utf-16", "surrogatepass")
        return encoded.decode("utf-16", "replace")


def _order_blocks(spans: list[Span], ruled_tables: list[list[Row]]) -> Iterator[list[Row]]:
    """Yield the page's paragraphs and tables in reading order."""
    phrases = to_phrases(span for span in spans if not span.is_annotation)
    columns = list(_split_columns(list(join_wrapped_cells(phrases)))) or [[]]

    def nearest_column(span: Span) -> list[Span]:
        return min(columns, key=lambda column: _distance(span, column))

    for annotation in (span for span in spans if span.is_annotation):
        nearest_column(annotation).append(annotation)
    homes = [(nearest_column(rows[0][0]), rows) for rows in ruled_tables]
    for column in columns:
        tables = [rows for home, rows in homes if home is column]
        blocks = [*_split_blocks(to_rows(column)), *tables]
        yield from sorted(blocks, key=lambda rows: -rows[0][0].baseline)


def _split_columns(phrases: list[Span]) -> Iterator[list[Span]]:
    """Split where the writing goes back up the page beside a column of prose, or turns."""
    start = 0
    for end, (last, following) in enumerate(pairwise(phrases), 1):
        above = phrases[max(start, end - 12) : end]
        goes_up = following.baseline - last.baseline > 3.5 * last.size
        if (goes_up and _is_prose_beside(above, following)) or following.turn != last.turn:
            yield phrases[start:end]
            start = end
    if phrases:
        yield phrases[start:]


def _is_prose_beside(lines: list[Span], other: Span) -> bool:
    is_prose = median(len(line.text) for line in lines) > _PROSE_LENGTH
    return is_prose and median(line.overlap(other) for line in lines) < 0


def _distance(span: Span, column: list[Span]) -> float:
    gaps = (5 * abs(span.baseline - each.baseline) + max(-span.overlap(each), 0) for each in column)
    return min(gaps, default=0)


def _split_blocks(rows: list[Row]) -> Iterator[list[Row]]:
    """Split rows into paragraphs and tables."""
    block: list[Row] = []
    fullest: Row = []  # empty unless the block is a table
    for row in rows:
        gap = (block[-1][0].last_baseline - row[0].baseline) / row[0].size if block else 0
        if not fullest:
            belongs = len(row) == 1 and gap < 1.7
        elif len(row) > 1:
            belongs = gap < 3.2
        else:  # a cell that stands alone, or the rest of one
            belongs = gap < 1.7 and sum(row[0].overlap(cell) > 0 for cell in fullest) == 1
        if block and not belongs:
            yield block
            block = []
            fullest = []
        block.append(row)
        if len(row) > max(len(fullest), 1):
            fullest = row
    if block:
        yield block


def _continues_table(first: Row, header: Row) -> bool:
    """Return whether a table begins with figures, under the columns of the last page's header."""
    is_under = all(any(cell.overlap(heading) > 0 for heading in header) for cell in first)
    return is_under and _has_figures(first) and not _has_figures(header)


def _has_figures(row: Row) -> bool:
    return any(cell.is_figure for cell in row)
