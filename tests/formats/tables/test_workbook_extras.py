"""What a workbook shows besides the values of its cells."""

import io
import struct
import zipfile

import pytest
import xlwt
from openpyxl import Workbook
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from support.documents import saved, zipped

from moothall.formats.documents.extract import file_text
from moothall.formats.markdown import PICTURES_LEFT_OUT
from moothall.formats.tables.export import workbook_as_files
from moothall.formats.tables.reader import read_tables

ROWS = [["item", "count", "cost"], ["rye", 1, 2], ["oats", 3, 4]]


def workbook(rows=ROWS):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def hidden_xlsx():
    book = workbook()
    book.active.row_dimensions[3].hidden = True
    book.active.column_dimensions["C"].hidden = True
    book.active.sheet_state = "hidden"
    book.create_sheet("empty")
    return saved(book)


def hidden_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for row, cells in enumerate(ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    sheet.row(2).hidden = sheet.col(2).hidden = sheet.visibility = 1
    return saved(book)


def ods(body, styles="", parts=None):
    spaces = " ".join(
        f'xmlns:{part}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"'
        for part in ("office", "table", "text", "style", "drawing")
    )
    spaces += ' xmlns:xlink="http://www.w3.org/1999/xlink"'
    table = f'<table:table table:name="Sheet" table:style-name="sheet">{body}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:spreadsheet {spaces}>{styles}{table}</office:spreadsheet>",
        }
        | (parts or {})
    )


def ods_row(cells, attributes="", inside=""):
    each = (f"<table:table-cell>{inside}<text:p>{c}</text:p></table:table-cell>" for c in cells)
    return f"<table:table-row {attributes}>{''.join(each)}</table:table-row>"


def ods_style(name, properties):
    return f'<style:style style:name="{name}"><style:properties {properties}/></style:style>'


def hidden_ods():
    hidden = 'table:visibility="collapse"'
    columns = (
        f'<table:table-column table:number-columns-repeated="2"/><table:table-column {hidden}/>'
    )
    rows = ods_row(ROWS[0]) + ods_row(ROWS[1]) + ods_row(ROWS[2], hidden)
    return ods(columns + rows, ods_style("sheet", 'table:display="false"'))


@pytest.mark.parametrize("make", [hidden_xlsx, hidden_xls, hidden_ods])
def test_hidden_rows_columns_and_sheets_are_read_and_marked(make):
    assert file_text("a.xls", make()).splitlines()[2:] == [
        "| item | count | cost [Hidden column] |",
        "| --- | --- | --- |",
        "| rye | 1 | 2 |",
        "| oats [Hidden row] | 3 | 4 |",
        "",
        "[Hidden sheet]",
    ]


def test_a_query_is_told_what_is_hidden():
    [table] = read_tables("a.xlsx", hidden_xlsx())
    assert table.notes == [
        "[Hidden sheet]",
        "[Hidden row] at row 2",
        "[Hidden column] at column cost",
    ]


def fonts_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    sheet.write(0, 0, "a")
    sheet.write_rich_text(1, 0, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.write(2, 0, 90, xlwt.easyxf("font: struck_out on"))
    return saved(book)


def fonts_ods():
    styles = ods_style("up", 'style:text-position="super 58%"')
    styles += ods_style("gone", 'style:text-line-through-type="single"')
    span = '<text:span text:style-name="{}">{}</text:span>'.format
    cells = ["a", f"10{span('up', 6)}", span("gone", 90)]
    return ods("".join(ods_row([cell]) for cell in cells), styles)


@pytest.mark.parametrize("make", [fonts_xls, fonts_ods])
def test_raised_and_struck_text_keeps_its_meaning(make):
    [table] = read_tables("a.xls", make())
    assert table.shown == [("10⁶",), ("~~90~~",)]


def test_a_comment_stands_in_its_cell():
    book = workbook()
    book.active["B2"].comment = Comment("A guess", "Ann")
    assert "| rye | 1 [Comment by Ann: A guess] | 2 |" in file_text("a.xlsx", saved(book))


def test_an_ods_gives_its_comments_and_text_boxes():
    note = "<office:annotation><text:p>A guess</text:p></office:annotation>"
    box = "<drawing:frame><text:p>Without VAT</text:p></drawing:frame>"
    text = file_text("a.ods", ods(ods_row(["a"]) + ods_row(["1"], inside=note + box)))
    assert text.endswith("1 [Comment: A guess]\n\n[Text box: Without VAT]")


def test_page_headers_chart_titles_and_text_boxes_follow_the_table():
    book = workbook()
    book.active.oddHeader.left.text = "Confidential"
    book.active.oddFooter.right.text = "Page &P of &N"
    chart = BarChart()
    chart.title = "Harvest"
    book.active.add_chart(chart)
    with zipfile.ZipFile(io.BytesIO(saved(book))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    box = b'<sp><txBody><p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r></p></txBody></sp>'
    drawing = "xl/drawings/drawing1.xml"
    parts[drawing] = parts[drawing].replace(b"</wsDr>", box + b"</wsDr>")
    [table] = read_tables("a.xlsx", zipped(parts))
    assert table.remarks == [
        "[Printed on the page: Confidential]",
        "[Text box: 10⁶]",
        "[Chart: Harvest]",
    ]


def record(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def drawn_object(kind, *pieces):
    """Return the records of an xls object, whose text is cut into these pieces."""
    length = sum(map(len, pieces))
    records = record(0x5D, struct.pack("<HHH", 0x15, 18, kind) + bytes(20))
    records += record(0x1B6, struct.pack("<10xHH4x", length, 16))
    for piece in pieces:
        encoded = b"\0" + piece.encode() if piece.isascii() else b"\1" + piece.encode("utf-16-le")
        records += record(0x3C, encoded)
    return records + record(0x3C, struct.pack("<HH4xHH4x", 0, 0, length, 0))


def xls_with(records):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    sheet.write(0, 0, "a")
    sheet.header_str = b'&L&"Arial,Bold"&14R&&D&RDraft'
    sheet.footer_str = b"Page &P of &N"
    own = sheet.get_biff_data()
    sheet.get_biff_data = lambda: own[:-4] + records + own[-4:]
    return saved(book)


def test_an_xls_gives_its_page_headers_and_text_boxes():
    first_page = record(0x89C, struct.pack("<30x5HB", 0, 0, 7, 0, 7, 0) + b"&CCover")
    [table] = read_tables("a.xls", xls_with(first_page + drawn_object(6, "Without ", "VAT, 5 €")))
    assert table.remarks == [
        "[Printed on the page: R&D]",
        "[Printed on the page: Draft]",
        "[Printed on the page: Cover]",
        "[Text box: Without VAT, 5 €]",
    ]


def test_a_chart_in_an_xls_gives_its_title_and_counts_as_a_picture():
    begin = record(0x809, struct.pack("<HH12x", 0x600, 0x20))
    series = record(0x100D, b"\0\0\3\0rye")
    title = record(0x100D, b"\0\0\7\0Harvest") + record(0x1027, struct.pack("<H4x", 1))
    text = file_text("a.xls", xls_with(begin + series + title + record(0xA)))
    assert text.endswith(f"[Chart: Harvest]\n\n{PICTURES_LEFT_OUT}")


def test_an_ods_gives_its_page_headers_and_chart_titles():
    page = """<style:master-page style:name="Default">
        <style:header><style:region-left><text:p>Draft</text:p></style:region-left></style:header>
        <style:header-left style:display="false"><text:p>Unused</text:p></style:header-left>
        <style:footer><text:p>Page <text:page-number>1</text:page-number></text:p></style:footer>
    </style:master-page>"""
    frame = '<drawing:frame><drawing:object xlink:href="./Object 1"/></drawing:frame>'
    chart = {"Object 1/content.xml": "<chart><title><p>Harvest</p></title></chart>"}
    [table] = read_tables("a.ods", ods(ods_row(["a"], inside=frame), page, chart))
    assert table.remarks == ["[Printed on the page: Draft]", "[Chart: Harvest]"]


def test_tables_of_different_heights_side_by_side_are_read_apart():
    rows = [["k", "n", None, "tax", "rate"], ["x", 1, None, "VAT", 20], ["y", 2]]
    left, right = read_tables("a.xlsx", saved(workbook(rows)))
    assert (left.rows, right.rows) == ([("x", 1), ("y", 2)], [("VAT", 20)])


def test_an_empty_column_alone_does_not_end_a_table():
    rows = [["k", "2025", None, "2026", "change"], ["x", 1, None, 2, 1], ["y", 2]]
    assert len(read_tables("a.xlsx", saved(workbook(rows)))) == 1


def test_an_export_keeps_each_format_that_loses_no_digit_and_describes_the_others():
    book = workbook([["rate", "share", "day"], [0.075, 0.12345, "01/02/2026"]])
    book.active["A2"].number_format = book.active["B2"].number_format = "0.0%"
    assert workbook_as_files("a.xlsx", saved(book)) == {
        "a.csv": "rate,share,day\n7.5%,0.12345,01/02/2026\n",
        "a.xlsx.notes.txt": "In a.csv: column share is shown like 00.0%",
    }
