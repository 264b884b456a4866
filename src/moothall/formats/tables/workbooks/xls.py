"""Read the worksheets of an Excel 97 file, with xlrd."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from moothall.formats import markdown
from moothall.formats.tables.sheets import Mark
from moothall.formats.tables.workbooks.display import (
    ShownCell,
    format_code,
    formatted_cell,
    join_runs,
    plain_cell,
)
from moothall.formats.tables.workbooks.grid import Grid
from moothall.formats.tables.workbooks.xls_remarks import font_at, read_remarks

_CONVERTERS = {xlrd.XL_CELL_BOOLEAN: bool, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get}


def read_xls(content: bytes) -> Iterator[Grid]:
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        ragged_rows=True,
        on_demand=True,  # or it lets go of the records
        logfile=io.StringIO(),
    )
    remarks = read_remarks(book)
    for sheet in book.sheets():
        grid = Grid(sheet.name, bool(sheet.visibility), remarks=remarks.pop(sheet.name, []))
        grid.merges = [(range(*merge[:2]), range(*merge[2:])) for merge in sheet.merged_cells]
        grid.hidden_rows = _hidden(sheet.rowinfo_map)
        grid.hidden_columns = _hidden(sheet.colinfo_map)
        for (row, column), note in sheet.cell_note_map.items():
            comment = markdown.comment(note.author.strip(), note.text)
            grid.comments.append(Mark(row, column, comment))
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                font_changes = sheet.rich_text_runlist_map.get((row, column))
                grid.put(row, column, _read_cell(book, cell, font_changes))
        yield grid
    for name, texts in remarks.items():  # sheets that are only a chart
        yield Grid(name, remarks=texts)


def _hidden(lines: dict[int, Any]) -> list[range]:
    return [range(number, number + 1) for number, line in lines.items() if line.hidden]


def _read_cell(book: Any, cell: Any, font_changes: list[tuple[int, int]] | None) -> ShownCell:
    style = book.xf_list[cell.xf_index]
    if font_changes:
        changes = pairwise([(0, style.font_index), *font_changes, (len(cell.value), 0)])
        runs = ((cell.value[start:end], font_at(book, font)) for (start, font), (end, _) in changes)
        return plain_cell(join_runs(runs))
    value = _CONVERTERS[cell.ctype](cell.value) if cell.ctype in _CONVERTERS else cell.value
    code = format_code(style.format_key, book.format_map[style.format_key].format_str)
    epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
    return formatted_cell(value, code, epoch).in_font(font_at(book, style.font_index))
