"""The sheets of an xlsx, xls or ods file: each cell's value, and the text that is shown for it."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import xlrd
from lxml import etree
from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from xlfmt import format_value

from moothall.errors import SetupError, describe
from moothall.reading.cells import Cell, Sheet
from moothall.reading.formats import markdown
from moothall.reading.office import MOST_UNPACKED_MB, unpacks_too_large

MOST_CELLS = 5_000_000
"""In a workbook, counting the gaps in each sheet's rows and columns that are in use."""

_LOCAL_DATES = {14, 22, *range(27, 37), *range(50, 59), *range(71, 82)}
"""Excel's numbers for the formats that follow the reader's country."""
_ACCOUNTING = {44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'}
"""openpyxl has this one without its semicolons."""
_ISO = "yyyy-mm-dd"
_OTHER_CALENDAR = re.compile(r"(?i)g+e|bbbb|\[\$-[0-9a-f]{5,}\]")
_CODE = re.compile(r"0\d+|\d+(-\d+)+")
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("office", "table", "text")
)

warnings.filterwarnings("ignore", module="openpyxl")  # of what it could not save again


class _Written(NamedTuple):
    value: Cell
    shown: str


class _Sparse(NamedTuple):
    name: str
    rows: dict[int, dict[int, _Written]]
    merges: list[tuple[range, range]]
    """The rows and the columns of each."""

    def put(self, row: int, column: int, cell: _Written) -> None:
        if cell.value is not None:
            self.rows.setdefault(row, {})[column] = cell


@lru_cache(2)  # an attachment is read for its text, and then for its values
def read_sheets(name: str, content: bytes) -> list[Sheet]:
    """Those that are not empty."""
    sheets, room = [], MOST_CELLS
    try:
        for sparse in _parsed(content):
            if sparse.rows:
                sheets.append(sheet := _dense(sparse, room))
                room -= len(sheet.rows) * len(sheet.rows[0])
    except SetupError as error:
        raise SetupError(f"{name} {error}") from None
    except Exception as error:  # the parsers raise whatever they trip over
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise SetupError(f"{name} is locked with a password. Save it without one.") from None
        why = f"{describe(error):.100}"
        raise SetupError(f"{name} cannot be read ({why}). Save it as xlsx or CSV.") from None
    return sheets


def _parsed(content: bytes) -> Iterator[_Sparse]:
    if not content.startswith(b"PK"):
        return _xls(content)
    if unpacks_too_large(content):
        raise SetupError(f"unpacks to over {MOST_UNPACKED_MB} MB. Save it as CSV.")
    archive = zipfile.ZipFile(io.BytesIO(content))
    return _ods(archive) if "content.xml" in archive.namelist() else _xlsx(content)


def _require_room(cells: int, room: int = MOST_CELLS) -> None:
    if cells > room:
        raise SetupError(f"has over {MOST_CELLS:,} cells. Give a part of it, or save it as CSV.")


def _dense(sheet: _Sparse, room: int) -> Sheet:
    """Without empty rows and columns, and with a merged cell in each of its rows."""
    rows, columns = sorted(sheet.rows), sorted(set[int]().union(*sheet.rows.values()))
    _require_room(len(rows) * len(columns), room)
    spans, notes, merged = dict[int, list[range]](), dict[str, None](), 0
    for down, across in sheet.merges:
        if (cell := sheet.rows.get(down[0], {}).get(across[0])) is None:
            continue
        first, *others = _places(rows, down)
        _require_room(merged := merged + len(others))
        if len(span := _places(columns, across)) > 1:
            spans.setdefault(first, []).append(span)
        if others and _is_amount(cell.value) and span[0] > 0:  # a sum must count it once
            notes[f"a number that is merged down rows, as {cell.shown} is, counts once"] = None
            cell = _Written(None, f"{cell.shown} (one cell with the row above)")
        for place in others:
            sheet.rows[rows[place]][across[0]] = cell
    values, shown, gap = [], [], _Written(None, "")
    for number in rows:
        row = sheet.rows.pop(number)
        cells = [row.get(column, gap) for column in columns]
        values.append([cell.value for cell in cells])
        shown.append(tuple(cell.shown for cell in cells))
    return Sheet(sheet.name, values, shown, spans, list(notes))


def _places(used: list[int], wanted: range) -> range:
    return range(bisect_left(used, wanted.start), bisect_left(used, wanted.stop))


def _is_amount(value: Cell) -> bool:
    """Any number but a year."""
    return isinstance(value, float) or (isinstance(value, int) and not 1900 <= value <= 2100)


def _written(value: object, shown: str | None = None) -> _Written:
    """Dates and times become ISO text. A number that is shown as a code, like 02134, is one."""
    if isinstance(value, bool):
        return _Written(value, shown or str(value).upper())
    if isinstance(value, int | float):
        number = int(value) if value % 1 == 0 and abs(value) < 2**63 else float(value)
        shown = (f"{number:.15g}" if shown is None else shown).strip()
        return _Written(shown if _CODE.fullmatch(shown) and number % 1 == 0 else number, shown)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        value = f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    elif isinstance(value, datetime):
        value = value.isoformat(" ").removesuffix(" 00:00:00")
    text = "" if value is None else str(value).strip()
    return _Written(text or None, (shown or text).strip())


@lru_cache(4096, typed=True)
def _formatted(value: object, code: str, epoch: datetime) -> _Written:
    """Excel keeps a date as a number, which only its format tells from any other."""
    if isinstance(value, bool) or not isinstance(value, int | float) or code == "General":
        return _written(value)
    try:
        shown = " ".join(format_value(value, code, epoch == MAC_EPOCH).split())
        if not is_date_format(code):
            is_only_coloured = value < 0 and re.fullmatch(r"[^-−(▲△]*[1-9][^-−)]*", shown)
            return _written(value, f"-{shown}" if is_only_coloured else shown)
        when: datetime | time | timedelta = from_excel(value, epoch, is_timedelta_format(code))
    except (ArithmeticError, ValueError):  # Excel shows ####
        return _written(value)
    return _written(when, None if code == _ISO or _OTHER_CALENDAR.search(code) else shown)


def _format(number: int, code: str | None) -> str:
    return _ISO if number in _LOCAL_DATES else _ACCOUNTING.get(number, code) or "General"


class _Parser(WorkSheetParser):
    """openpyxl's own, which gives cells and merges in one pass and keeps no object for a cell."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        is_empty = cell["value"] is None and cell["data_type"] == "n"
        if is_empty and element.find(FORMULA_TAG) is not None:
            raise SetupError(
                f"cannot be read: the formula in {element.get('r')} has no saved result. "
                "Open it in a spreadsheet program, and save it."
            )
        return cell


def _xlsx(content: bytes) -> Iterator[_Sparse]:
    book: Any = load_workbook(io.BytesIO(content), read_only=True, keep_links=False, rich_text=True)
    for source in book.worksheets:
        sheet, styles = _Sparse(source.title, {}, []), dict[int, tuple[str, bool]]()
        strings = source._shared_strings
        parser: Any = _Parser(source._get_source(), strings, data_only=True, rich_text=True)
        for cell in (cell for _, cells in parser.parse() for cell in cells):
            if (style := cell["style_id"] or 0) not in styles:
                styled: Any = ReadOnlyCell(source, 0, 0, None, style_id=style)
                code = _format(styled.style_array.numFmtId, styled.number_format)
                styles[style] = code, styled.font.strike
            code, is_struck = styles[style]
            written = _formatted(_spelt_out(cell["value"]), code, book.epoch)
            if is_struck:
                written = written._replace(shown=markdown.struck(written.shown))
            sheet.put(cell["row"], cell["column"], written)
        for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
            left, top, right, bottom = merge.bounds
            sheet.merges.append((range(top, bottom + 1), range(left, right + 1)))
        yield sheet


def _spelt_out(value: object) -> object:
    """Text of which some parts are raised, lowered or struck."""
    if not isinstance(value, CellRichText):
        return value
    shifts = {"superscript": markdown.raised, "subscript": markdown.lowered}
    parts = []
    for run in value:
        text, font = str(run), getattr(run, "font", None)
        if font and font.vertAlign in shifts:
            text = shifts[font.vertAlign](text)
        parts.append(markdown.struck(text) if font and font.strike else text)
    return "".join(parts)


def _xls(content: bytes) -> Iterator[_Sparse]:
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
    codes = [_format(x.format_key, book.format_map[x.format_key].format_str) for x in book.xf_list]
    special = {xlrd.XL_CELL_BOOLEAN: bool, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get}
    for source in book.sheets():
        merges = [(range(*merge[:2]), range(*merge[2:])) for merge in source.merged_cells]
        sheet = _Sparse(source.name, {}, merges)
        for row, cells in enumerate(source.get_rows()):
            for column, cell in enumerate(cells):
                value = special[cell.ctype](cell.value) if cell.ctype in special else cell.value
                sheet.put(row, column, _formatted(value, codes[cell.xf_index], epoch))
        yield sheet


def _ods(archive: zipfile.ZipFile) -> Iterator[_Sparse]:
    """The file holds what is shown. Its libraries either drop that or spell out every empty row."""
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise ValueError("it is encrypted")
    sheet, row, count = _Sparse("", {}, []), 0, 0
    tags = (f"{_TABLE}table", f"{_TABLE}table-row")
    for _, element in etree.iterparse(archive.open("content.xml"), tag=tags):
        if element.tag == f"{_TABLE}table":
            yield sheet._replace(name=element.get(f"{_TABLE}name", ""))
            sheet, row = _Sparse("", {}, []), 0
            continue
        rows, column = range(row, row := row + _times(element, "rows-repeated")), 0
        for cell in element:
            columns = range(column, column := column + _times(cell, "columns-repeated"))
            if cell.tag != f"{_TABLE}table-cell" or (written := _ods_cell(cell)).value is None:
                continue
            _require_room(count := count + len(rows) * len(columns))
            down, across = _times(cell, "rows-spanned"), _times(cell, "columns-spanned")
            for top, left in ((top, left) for top in rows for left in columns):
                sheet.put(top, left, written)
                if down * across > 1:
                    sheet.merges.append((range(top, top + down), range(left, left + across)))
        element.clear()


def _times(element: Any, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _ods_cell(cell: Any) -> _Written:
    shown = "\n".join("".join(_ods_text(part)) for part in cell if part.tag == f"{_TEXT}p")
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            return _written(float(cell.get(f"{_OFFICE}value")), shown or None)
        case "date":
            return _written(from_ISO8601(cell.get(f"{_OFFICE}date-value")), shown)
        case "time":
            length = cell.get(f"{_OFFICE}time-value")
            return _written(from_ISO8601(length) if length.startswith("PT") else shown, shown)
        case "boolean":
            return _written(cell.get(f"{_OFFICE}boolean-value") == "true", shown)
        case None if not shown and cell.get(f"{_TABLE}formula") and not len(cell):
            raise SetupError("has a formula with no saved result. Open it, and save it again.")
    return _written(shown)


def _ods_text(element: Any) -> Iterable[str]:
    spacing = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
    yield element.text or spacing.get(element.tag, "") * min(int(element.get(f"{_TEXT}c", 1)), 99)
    for child in element:
        yield from (*_ods_text(child), child.tail or "")
