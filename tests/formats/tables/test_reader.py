"""A CSV file gives the same table however it was saved."""

import io
from datetime import date

import pytest
from openpyxl import Workbook

from moothall import MoothallError
from moothall.formats.tables.reader import read_tables

CLEAN = "day,café,kcal,zip\n2026-01-31,Éa,1234.5,007\n2026-02-01,,2,010\n"
ROWS = [("2026-01-31", "Éa", 1234.5, "007"), ("2026-02-01", None, 2, "010")]


def workbook(*more):
    book, saved = Workbook(), io.BytesIO()
    rows = [["Intake"], [], [None, "day", "café", "kcal", "zip"]]
    for row in (*rows, *([None, date.fromisoformat(day), *rest] for day, *rest in ROWS)):
        book.active.append(row)
    for row in more:
        book.active.append(row)
    book.create_sheet("empty")
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode(),
        f"Intake, by day,,\n,,,\n{CLEAN}".replace("007\n", "007\n\n").encode(),
        f"sep=,\n{CLEAN}".replace(",", ", ").replace("sep=, ", "sep=,").encode(),
        "Intake\nday;café;kcal;zip\n31.01.2026;Éa;1.234,5;007\n1.2.2026;;2;010\n".encode(),
        'day,café,kcal,zip\n1/31/2026,Éa,"1,234.5",007\n2/1/2026,,2,010\n'.encode(),
        'day,café,kcal,zip\n31/01/2026,Éa,"1234,5",007\n01/02/2026,,2,010\n'.encode(),
        'day,café,kcal,zip\n31 Jan 2026,Éa,1 234.5,007\n"February 1, 2026",,2,010\n'.encode(),
        workbook(),
    ],
    ids=range(12),
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    [table] = read_tables("intake.x", content)
    assert table[:3] == ("intake", ["day", "café", "kcal", "zip"], ROWS)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;b\n1,234;0,5\n", [(1.234, 0.5)]),
        ("a,b\n1.234,n/a\n2,3\n", [(1.234, None), (2, 3)]),
        ("price\n1,5\n2\n", [(1.5,), (2,)]),
        (
            "id,A,a\n12345678901234567890,NA,-\n1,EU,x\n",
            [("12345678901234567890", "NA", "-"), ("1", "EU", "x")],
        ),
        ("a,b\n", []),
        ("a;b\n9%;7,5 %\n100%;(2 %)\n0;-\n", [(0.09, 0.075), (1, -0.02), (0, None)]),
        ("a,b\n１２．５,－３\n", [(12.5, -3)]),
        ("a,b\n9%,1\n12,2\n", [("9%", 1), ("12", 2)]),
        (",,in euros\nk,a,b\nx,y,z\n", [("x", "y", "z")]),
        (
            'n,a\nx,"$1,200.50"\ny,(30.00)\nz,5-\nw,#DIV/0!\n',
            [("x", 1200.5), ("y", -30), ("z", -5), ("w", None)],
        ),
        ("at,n\n1/15/2026 9:30,1\n", [("2026-01-15 09:30:00", 1)]),
        (",amount\nx,1\ny,2\n", [("x", 1), ("y", 2)]),
        ("Exported:,2026-01-05,\nPK,a,a\nx,1,2\ny,3,4\n", [("x", 1, 2), ("y", 3, 4)]),
        ("Sales, 2026\nname,a\nx,1\ny,2\nTotal,3\nSource: a survey\n", [("x", 1), ("y", 2)]),
        ("land,2025,2026\nx,1,2\n", [("x", 1, 2)]),
    ],
)
def test_other_columns_settle_a_doubt_and_codes_stay_text(text, rows):
    assert read_tables("t.csv", text.encode())[0].rows == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"day,n\n01/02/2026,1\n", "'01/02/2026' in the column day could have day first or month"),
        (b"a;b\n1.234;2\n", "'1.234' in the column a could have a decimal point or"),
        (b"a,b\n1,2\nx,3,5\n4,5\n", "begins with 'x' has more cells"),
        (b'name,a\n"x,1\ny,2\n', "stray quote"),
        (workbook(["=1+1"]), "formula in A6 has no saved result"),
        (b" \n", "holds no table"),
        (b"PK\3\4 broken", "cannot be read"),
        (b"\xd0\xcf\x11\xe0\0\0\0", "cannot be read"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither CSV nor a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_broken_is_named(content, cause):
    with pytest.raises(MoothallError, match=cause):
        read_tables("t.csv", content)


def test_what_was_left_out_assumed_or_kept_as_text_is_noted():
    [table] = read_tables("t.csv", b"born,a,a,a_2\n15/03/55,1,1,1\n16/03/55,2,2,soon\nTotal,3,3,\n")
    assert table.columns == ["born", "a", "a_2", "a_2_2"]
    assert table.notes == [
        "the line 'Total 3 3' was left out",
        "in born, 15/03/55 was read as 2055-03-15",
        "a_2_2 is text because of 'soon', so its sums and its order cannot be trusted",
    ]


def test_a_total_among_the_rows_is_noted():
    [table] = read_tables("t.csv", b"k,n\nx,1\nSubtotal,1\ny,2\n")
    assert table.notes == ["k has a row 'Subtotal' among the others, which a sum should leave out"]


@pytest.mark.parametrize("gap", ["", "n/a"])
def test_a_header_of_years_stays_above_a_row_without_figures(gap):
    text = f"Region,2019,2020\nNorth,{gap},{gap}\nSouth,3,4\nEast,5,6\nTotal (all),8,10"
    [table] = read_tables("t.csv", text.encode())
    assert (table.columns, len(table.rows)) == (["Region", "2019", "2020"], 3)


@pytest.mark.parametrize(
    ("head", "columns"),
    [
        ("site,mass,cost\n,kg,$", ["site", "mass kg", "cost $"]),
        ("site,mass,cost\n(name),(kg),-", ["site (name)", "mass (kg)", "cost"]),
        ("site,Q1,\n,mass,cost", ["site", "Q1 mass", "Q1 cost"]),
        (",Q1,Q2\nsite,mass,mass", ["site", "Q1 mass", "Q2 mass"]),
    ],
)
def test_a_second_row_of_headings_or_units_joins_the_header(head, columns):
    [table] = read_tables("t.csv", f"{head}\nx,1,2\ny,3,4\nz,5,6\n".encode())
    assert (table.columns, table.rows[0]) == (columns, ("x", 1, 2))


def test_a_first_row_with_words_for_figures_stays_in_the_body():
    [table] = read_tables("t.csv", b"site,mass,cost\nw,unknown,free\nx,1,2\ny,3,4\n")
    assert table.rows[0] == ("w", "unknown", "free")


def test_a_table_under_another_is_read_on_its_own():
    first, second = read_tables("t.csv", b"k,n\nx,1\n\nStaff\nwho,2025,2026\nAl,2,3\n")
    assert (first.name, first.rows) == ("t", [("x", 1)])
    assert (second.name, second.title, second.rows) == ("t_2", "Staff", [("Al", 2, 3)])


@pytest.mark.parametrize("row", ["y,2", "y,n/a", "y,2000", "South\ny,2"])
def test_an_empty_line_alone_does_not_end_a_table(row):
    [table] = read_tables("t.csv", f"k,n\nx,1\n\n{row}\nz,3\n".encode())
    assert table.rows[-1] == ("z", 3)
