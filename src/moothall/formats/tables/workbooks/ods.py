"""Read the worksheets of an OpenDocument spreadsheet from its XML.

The file holds the text that is shown for each cell. The libraries for it either drop that text, or
spell out every one of a million empty rows.
"""

import posixpath
from collections.abc import Iterator
from itertools import product
from typing import Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils.datetime import from_ISO8601

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.tables.sheets import Mark
from moothall.formats.tables.workbooks import remarks
from moothall.formats.tables.workbooks.display import Font, Run, ShownCell, join_runs, plain_cell
from moothall.formats.tables.workbooks.grid import Grid, require_cell_count

_DRAW, _OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}"
    for part in ("drawing", "office", "style", "table", "text")
)
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_LINK = "{http://www.w3.org/1999/xlink}href"
_PRINT_FIELDS = ("page-number", "page-count", "sheet-name", "file-name", "title", "date", "time")
_SHIFTS = {"super": "1", "sub": "-1"}


def read_ods(archive: ZipFile) -> Iterator[Grid]:
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise ValueError("it is encrypted")
    reader = _Reader(archive)
    handlers = {
        f"{_STYLE}style": reader.read_style,
        f"{_STYLE}master-page": reader.read_page_style,
        f"{_TABLE}table-column": reader.read_column,
        f"{_TABLE}table-row": reader.read_row,
        f"{_TABLE}shapes": reader.read_shapes,
    }
    for part in filter(archive.namelist().__contains__, ("styles.xml", "content.xml")):
        for _, element in etree.iterparse(archive.open(part), tag=(*handlers, f"{_TABLE}table")):
            if element.tag in handlers:
                handlers[element.tag](element)
            else:
                yield reader.finish_sheet(element)
            element.clear()


class _Reader:
    """Takes the elements in the file's order, in which styles come before their uses."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._printed: dict[str, list[str]] = {}
        """The remarks for the headers and footers of each page style."""
        self._styles: dict[str | None, dict[str, str]] = {}
        self._cell_count = 0
        self._start_sheet()

    def _start_sheet(self) -> None:
        self._grid = Grid()
        self._next_row = 0
        self._column_styles: list[str | None] = []

    def finish_sheet(self, table: Any) -> Grid:
        grid = self._grid
        grid.name = table.get(f"{_TABLE}name", "")
        style = self._styles.get(table.get(f"{_TABLE}style-name"), {})
        grid.is_hidden = style.get(f"{_TABLE}display") == "false"
        grid.remarks[:0] = self._printed.get(style.get(f"{_STYLE}master-page-name", "Default"), [])
        self._start_sheet()
        return grid

    def read_style(self, style: Any) -> None:
        inherited = self._styles.get(style.get(f"{_STYLE}parent-style-name"), {})
        own = {name: value for group in (style, *style) for name, value in group.items()}
        self._styles[style.get(f"{_STYLE}name")] = inherited | own

    def read_page_style(self, style: Any) -> None:
        etree.strip_elements(style, *(_TEXT + field for field in _PRINT_FIELDS), with_tail=False)
        parts = [
            self._text(region.iter(f"{_TEXT}p"), Font())
            for margin in style
            if margin.get(f"{_STYLE}display") != "false"
            for region in margin.findall(f"{_STYLE}*") or [margin]
        ]
        self._printed[style.get(f"{_STYLE}name")] = remarks.printed(dict.fromkeys(parts))

    def read_column(self, column: Any) -> None:
        columns = _repeated(column, "columns", len(self._column_styles))
        require_cell_count(columns.stop)
        self._column_styles += [column.get(f"{_TABLE}default-cell-style-name")] * len(columns)
        if _is_hidden(column):
            self._grid.hidden_columns.append(columns)

    def read_row(self, row: Any) -> None:
        rows = _repeated(row, "rows", self._next_row)
        self._next_row = rows.stop
        if _is_hidden(row):
            self._grid.hidden_rows.append(rows)
        columns = range(0)
        for cell in row:
            columns = _repeated(cell, "columns", columns.stop)
            if cell.tag == f"{_TABLE}table-cell":
                self._read_cell(cell, rows, columns)

    def read_shapes(self, parent: Any) -> None:
        for shape in parent.iterchildren(f"{_DRAW}*"):
            self._grid.remarks += remarks.text_box(self._text(shape.iter(f"{_TEXT}p"), Font()))
            for embedded in shape.iter(f"{_DRAW}object"):
                self._grid.remarks += remarks.chart(self._chart_titles(embedded.get(_LINK, "")))

    def _chart_titles(self, folder: str) -> Iterator[str]:
        path = posixpath.normpath(f"{folder}/content.xml")
        if path in self._archive.namelist():
            chart = etree.fromstring(self._archive.read(path))
            for title in chart.iter("{*}title", "{*}subtitle"):
                yield "\n".join("".join(line.itertext()) for line in title)

    def _read_cell(self, element: Any, rows: range, columns: range) -> None:
        self.read_shapes(element)
        for note in element.iterchildren(f"{_OFFICE}annotation"):
            text = self._text(note.iter(f"{_TEXT}p"), Font())
            comment = markdown.comment(note.findtext("{*}creator"), text)
            self._grid.comments.append(Mark(rows[0], columns[0], comment))
        style = element.get(f"{_TABLE}style-name")
        if style is None and columns[0] < len(self._column_styles):
            style = self._column_styles[columns[0]]
        cell = self._value(element, self._font(style, Font()))
        if cell.value is None:
            return
        self._cell_count += len(rows) * len(columns)
        require_cell_count(self._cell_count)
        down = _count(element, "rows-spanned")
        across = _count(element, "columns-spanned")
        for top, left in product(rows, columns):
            self._grid.put(top, left, cell)
            if down * across > 1:
                self._grid.merges.append((range(top, top + down), range(left, left + across)))

    def _value(self, cell: Any, font: Font) -> ShownCell:
        paragraphs = cell.findall(f"{_TEXT}p")
        if cell.find(f"{_TEXT}p/{_TEXT}span") is None:
            return _typed(cell, self._text(paragraphs, Font())).in_font(font)
        return _typed(cell, self._text(paragraphs, font))

    def _text(self, paragraphs: Any, font: Font) -> str:
        return "\n".join(join_runs(self._runs(paragraph, font)) for paragraph in paragraphs)

    def _runs(self, element: Any, outer: Font) -> Iterator[Run]:
        font = self._font(element.get(f"{_TEXT}style-name"), outer)
        spacing = _SPACING.get(element.tag, "") * min(int(element.get(f"{_TEXT}c", 1)), 99)
        yield element.text or spacing, font
        for child in element:
            yield from self._runs(child, font)
            if child.tail:
                yield child.tail, font

    def _font(self, style_name: str | None, font: Font) -> Font:
        """Return `font` with the changes that the style makes."""
        style = self._styles.get(style_name, {})
        lines = {style.get(f"{_STYLE}text-line-through-{key}") for key in ("style", "type")}
        if lines != {None}:
            font = font._replace(is_struck="none" not in lines)
        if position := style.get(f"{_STYLE}text-position"):
            height = position.split()[0]
            font = font._replace(shift=float(_SHIFTS.get(height, height).rstrip("%")))
        return font


def _typed(cell: Any, shown: str) -> ShownCell:
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            return plain_cell(float(cell.get(f"{_OFFICE}value")), shown or None)
        case "date":
            return plain_cell(from_ISO8601(cell.get(f"{_OFFICE}date-value")), shown)
        case "time":
            length = cell.get(f"{_OFFICE}time-value")
            return plain_cell(from_ISO8601(length) if length.startswith("PT") else shown, shown)
        case "boolean":
            return plain_cell(cell.get(f"{_OFFICE}boolean-value") == "true", shown)
        case None if not shown and cell.get(f"{_TABLE}formula") and not len(cell):
            raise SetupError("has a formula with no saved result. Open it, and save it again.")
    return plain_cell(shown)


def _is_hidden(line: Any) -> bool:
    return line.get(f"{_TABLE}visibility") in ("collapse", "filter")


def _repeated(element: Any, lines: str, start: int) -> range:
    return range(start, start + _count(element, f"{lines}-repeated"))


def _count(element: Any, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)
