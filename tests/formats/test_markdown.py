"""A grid of cells becomes a Markdown table that keeps its meaning."""

import pytest

from moothall.formats.markdown import table


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (",Dose,Dose;Adult,500 mg,1000 mg;Child,250 mg,500 mg", " | Dose | Dose"),
        (",Dose,Dose;Adult,2000,1950;Child,250,500", " | Dose | Dose"),
        (",Cover,Cover;Basic,yes,no;Full,yes,yes", " | Cover | Cover"),
        ("Item,Sum,Sum;,5,7;b,6,8", "Item | Sum | Sum"),
        ("2024,2024;Rent,1200;Food,300", "2024 | 2024"),
        (",Sales,Sales;Town,Q1,Q2;Ayr,5,7", "Town | Sales / Q1 | Sales / Q2"),
    ],
)
def test_only_names_join_a_merged_heading(rows, header):
    assert table(row.split(",") for row in rows.split(";")).startswith(f"| {header} |\n")


def test_figures_on_a_cells_lines_stay_apart():
    text = table([["Net\nsum", "b"], ["100\n200\n\n-300", "1 000"]])
    assert text == "| Net sum | b |\n| --- | --- |\n| 100; 200; -300 | 1 000 |"
