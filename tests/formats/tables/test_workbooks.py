"""An xlsx, xls or ods file gives each cell's value and the text that is shown for it."""

import io
import zipfile
from datetime import date

import pytest
import xlwt
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from moothall import MoothallError
from moothall.formats.tables.reader import read_tables

ROWS = [
    ["In euros"],
    ["region", "day", "Q1", None, "zip", "fee"],
    [None, None, "units", "rate"],
    ["North", date(2026, 1, 31), 1200, 0.075, 2134, 30],
    [None, date(2026, 2, 1), 2, 0.5, 501],
    ["Total", None, 1202],
]
FORMATS = ["General", "d mmm yyyy", "#,##0", "0.0%", "00000", "General"]
DOWN = [(1, 2, 0, 0), (1, 2, 1, 1), (1, 2, 4, 4), (1, 2, 5, 5), (3, 4, 0, 0), (3, 4, 5, 5)]
MERGES = [(0, 0, 0, 5), (1, 1, 2, 3), *DOWN]
SHOWN = [
    ("North", "31 Jan 2026", "1,200", "7.5%", "02134", "30"),
    ("North", "1 Feb 2026", "2", "50.0%", "00501", "30 (one cell with the row above)"),
    ("Total", "", "1,202", "", "", ""),
]


def cells_of(rows):
    return ((r, c, v) for r, row in enumerate(rows) for c, v in enumerate(row) if v is not None)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsx(rows=ROWS, formats=FORMATS, merges=MERGES):
    book = Workbook()
    sheet, sheet.title = book.active, "2026"
    for row, column, value in cells_of(rows):
        cell = sheet.cell(row + 1, column + 1, value)
        cell.number_format = formats[column % len(formats)]
    for top, bottom, left, right in merges:
        sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book)


def xls():
    sheet = (book := xlwt.Workbook()).add_sheet("2026", cell_overwrite_ok=True)
    for merge in MERGES:
        sheet.merge(*merge)
    for row, column, value in cells_of(ROWS):
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=FORMATS[column]))
    return saved(book)


def ods_of(rows, manifest=""):
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"'
        for short, part in (("o", "office"), ("t", "table"), ("x", "text"))
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/manifest.xml", f"<manifest>{manifest}</manifest>")
        table = f'<t:table t:name="2026">{rows}</t:table>'
        archive.writestr("content.xml", f"<o:spreadsheet {spaces}>{table}</o:spreadsheet>")
    return file.getvalue()


def repeated(cell):
    return (
        '<t:table-row t:number-rows-repeated="1048000">'
        f'<t:table-cell t:number-columns-repeated="16384">{cell}</t:table-cell></t:table-row>'
    )


def ods():
    grid = [["<t:table-cell/>"] * 6 for _ in ROWS]
    spans = {(t, left): (b - t + 1, right - left + 1) for t, b, left, right in MERGES}
    for row, column, value in cells_of(ROWS):
        kinds = {str: '"string"', date: f'"date" o:date-value="{value}"'}
        kind = kinds.get(type(value), f'"float" o:value="{value}"')
        down, across = spans.get((row, column), (1, 1))
        grid[row][column] = (
            f'<t:table-cell o:value-type={kind} t:number-rows-spanned="{down}" '
            f't:number-columns-spanned="{across}"><o:annotation><x:p>Hm</x:p></o:annotation>'
            f"<x:p>{SHOWN[row - 3][column] if row > 2 else value}</x:p></t:table-cell>"
        )
    rows = "".join(f"<t:table-row>{''.join(row)}</t:table-row>" for row in grid)
    return ods_of(rows + repeated(""))


@pytest.mark.parametrize("make", [xlsx, xls, ods])
def test_a_sheet_has_the_same_values_and_looks_in_each_format(make):
    [table] = read_tables(f"sales.{make.__name__}", make())
    assert (table.name, table.sheet, table.title) == ("sales", "2026", "In euros")
    assert table.columns == ["region", "day", "Q1 units", "Q1 rate", "zip", "fee"]
    assert table.rows == [
        ("North", "2026-01-31", 1200, 0.075, "02134", 30),
        ("North", "2026-02-01", 2, 0.5, "00501", None),
    ]
    assert table.shown == SHOWN
    assert "in Q1 rate, 7.5% was read as 0.075" in table.notes


def test_a_merged_year_or_key_is_in_each_of_its_rows():
    rows = [["order", "year", "n"], [17, 2026, 1], [None, None, 2]]
    [table] = read_tables("t.xlsx", xlsx(rows, ["General"], [(1, 2, 0, 0), (1, 2, 1, 1)]))
    assert table.rows == [(17, 2026, 1), (17, 2026, 2)]


@pytest.mark.parametrize(
    ("value", "code", "read", "shown"),
    [
        (-1234.5, "#,##0.00;[Red](#,##0.00)", -1234.5, "(1,234.50)"),
        (2500000, '0.0,,"M"', 2500000, "2.5M"),
        (123456789012345, "General", 123456789012345, "123456789012345"),
        (123456789, "000-00-0000", "123-45-6789", "123-45-6789"),
        (1.25, "[h]:mm", "30:00:00", "30:00"),
        (46053, "mm-dd-yy", "2026-01-31", "2026-01-31"),
        (46053, '[$-411]ggge"年"m"月"d"日"', "2026-01-31", "2026-01-31"),
        (1e12, "d mmm yyyy", 10**12, "1000000000000"),
    ],
)
def test_a_format_changes_what_is_shown_and_not_the_amount(value, code, read, shown):
    [table] = read_tables("t.xlsx", xlsx([["a"], [value]], [code], []))
    assert (table.rows, table.shown) == ([(read,)], [(shown,)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ods_of(repeated("<x:p>a</x:p>")), "over 5,000,000 cells"),
        (ods_of("", "<encryption-data/>"), "locked with a password"),
        (b"<html><table><tr><td>1,2</td></tr></table>", "neither CSV nor a workbook"),
    ],
    ids=["cells", "password", "page"],
)
def test_a_workbook_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(MoothallError, match=cause):
        read_tables("t.xls", content)


def test_what_a_cells_font_or_colour_means_is_kept():
    book = Workbook()
    million = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    price = CellRichText(TextBlock(InlineFont(strike=True), "90"), "75")
    for row in (["a", "b", "c", "d"], [million, price, 500, -5]):
        book.active.append(row)
    book.active["C2"].font = Font(strike=True)
    book.active["D2"].number_format = "#,##0;[Red]#,##0"
    [table] = read_tables("a.xlsx", saved(book))
    assert table.shown == [("10⁶", "~~90~~75", "~~500~~", "-5")]


def test_a_row_of_figures_under_a_merged_heading_is_no_part_of_the_header():
    book = Workbook()
    for row in (["Who", "Sales"], [None, 5, 7], ["Bo", 1, 2]):
        book.active.append(row)
    book.active.merge_cells("B1:C1")
    [table] = read_tables("a.xlsx", saved(book))
    assert table.rows == [(None, 5, 7), ("Bo", 1, 2)]
