"""A PDF's text, tables and form values are inferred from their positions."""

import random

import pytest
from support.documents import SCAN, at, drawn

from moothall.formats.documents.extract import file_text
from moothall.formats.markdown import PICTURES_LEFT_OUT


def grid(*rows):
    cells = ((x, y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell)
    return "".join(at(50 + 100 * x, 700 - 16 * y, cell) for x, y, cell in cells)


def test_a_pdf_keeps_raised_and_struck_figures_apart():
    raised = "BT /F 12 Tf 50 700 Td (8,935) Tj /F 7 Tf 5 Ts (3) Tj 0 Ts ET "
    struck = at(50, 600, "90 40") + "50 604 m 63 604 l S 66 598 m 80 598 l S"
    assert file_text("a.pdf", drawn(raised + struck)) == "8,935³\n\n~~90~~ 40"


def test_a_pdfs_table_keeps_its_empty_cells_and_its_header_over_a_page():
    first = grid(("Item", "Out", "In"), ("Rent", "90", ""), ("Pay", "", "40"))
    text = file_text("a.pdf", drawn(first, grid(("Tip", "", "5"), ("Gift", "", "6"))))
    header = "| Item | Out | In |\n| --- | --- | --- |\n"
    assert text.split("\n\n") == [
        "# Page 1",
        f"{header}| Rent | 90 |  |\n| Pay |  | 40 |",
        "# Page 2",
        f"{header}| Tip |  | 5 |\n| Gift |  | 6 |",
    ]


def boxed(left, bottom, right, top, *lines):
    """A ruled cell. Its sides are counted in columns and rows."""
    x, y = 50 + 100 * left, 500 + 36 * top
    text = "".join(at(x + 4, y - 16 - 14 * n, line) for n, line in enumerate(lines))
    return f"{x} {y} {100 * (right - left)} {36 * (bottom - top)} re S {text}"


def table_rows(page, **more):
    lines = file_text("a.pdf", drawn(page, **more)).split("\n")
    return [line.strip("| ") for line in lines if "---" not in line]


def test_a_pdfs_ruled_table_keeps_its_merged_and_wrapped_cells():
    cells = [
        *[(0, 2, 1, 4, "Plan"), (1, 3, 3, 4, "Fee"), (1, 2, 2, 3, "2025"), (2, 2, 3, 3, "2026")],
        *[(0, 0, 1, 2, "Fire And", "Theft"), (1, 1, 2, 2, "5"), (2, 1, 3, 2, "6")],
        (1, 0, 3, 1, "7"),
    ]
    assert table_rows("".join(boxed(*cell) for cell in cells)) == [
        "Plan | Fee / 2025 | Fee / 2026",
        "Fire And Theft | 5 | 6",
        "Fire And Theft | 7 | 7",
    ]


def test_a_value_typed_into_a_ruled_table_stays_in_its_cell():
    cells = [(0, 1, 1, 2, "Name"), (1, 1, 2, 2, "Town"), (0, 0, 1, 1, "Al"), (1, 0, 2, 1)]
    value = "/Subtype/Widget/FT/Tx/T(a)/V(Ayr)/Rect[152 502 248 534]"
    page = "".join(boxed(*cell) for cell in cells)
    assert table_rows(page, notes=[value]) == ["Name | Town", "Al | Ayr"]


def test_records_that_share_a_pdfs_box_stay_apart():
    cells = [(0, 1, 1, 2, "Item"), (1, 1, 2, 2, "Fee")]
    cells += [(0, 0, 1, 1, "rent", "food"), (1, 0, 2, 1, "90", "40")]
    page = "".join(boxed(*cell) for cell in cells)
    assert table_rows(page) == ["Item | Fee", "rent | 90", "food | 40"]


def test_a_pdfs_table_without_rules_keeps_a_wrapped_cell_in_its_row():
    header = at(50, 700, "Plan") + at(200, 700, "Fee")
    wrapped = at(50, 680, "Fire And") + at(50, 666, "Theft") + at(200, 673, "5")
    last = at(50, 646, "Glass") + at(200, 646, "7")
    assert table_rows(header + wrapped + last) == ["Plan | Fee", "Fire And Theft | 5", "Glass | 7"]


def test_a_subheading_in_a_pdfs_table_is_not_taken_for_a_wrapped_cell():
    page = grid(("Item", "Sum"), ("Assets", ""), ("Cash", "90"), ("Stock", "40"))
    assert table_rows(page) == ["Item | Sum", "Assets", "Cash | 90", "Stock | 40"]


def test_a_heading_centred_over_two_columns_of_a_pdf_names_both():
    page = at(193, 716, "Sales") + at(393, 716, "Costs")
    page += grid(("Town", "Q1", "Q2", "Q1", "Q2"), ("Ayr", "10", "20", "30", "40"))
    assert table_rows(page) == [
        "Town | Sales / Q1 | Sales / Q2 | Costs / Q1 | Costs / Q2",
        "Ayr | 10 | 20 | 30 | 40",
    ]


def test_a_pdfs_columns_of_prose_are_read_one_after_the_other():
    lines = [f"This is line {n} of the running text" for n in range(12)]
    page = "".join(at(50 + 250 * (n // 6), 700 - 14 * (n % 6), t) for n, t in enumerate(lines))
    assert file_text("a.pdf", drawn(page)).replace("\n\n", "\n").split("\n") == lines


def test_what_was_filled_into_a_pdf_stands_by_its_label():
    notes = [
        "/Subtype/Widget/FT/Tx/T(a)/V(Abyford)/Rect[100 695 250 715]",
        "/Subtype/Widget/FT/Btn/T(b)/V/Y/AS/Y/AP<</N<</Y<<>>>>>>/Rect[100 645 115 660]",
        "/Subtype/Text/T(Al)/Contents(Sure?)/Rect[50 500 70 520]",
    ]
    text = file_text("a.pdf", drawn(at(50, 700, "Town:") + at(50, 650, "Smoker"), notes=notes))
    assert text == "Town: Abyford\n\nSmoker [x]\n\n[Comment by Al: Sure?]"


def test_a_blank_page_is_no_scan():
    assert file_text("a.pdf", drawn(at(50, 700, "One"), "0 0 600 800 re S")) == "# Page 1\n\nOne"


def test_a_scanned_page_among_others_is_marked():
    text = file_text("a.pdf", drawn(SCAN, at(50, 700, "One"), at(50, 700, "Two")))
    assert text.startswith("# Page 1\n\n[This page is a picture")
    assert text.endswith(PICTURES_LEFT_OUT)


@pytest.mark.parametrize("seed", range(4))
def test_no_layout_of_words_and_lines_loses_a_word(seed):
    chance = random.Random(seed)
    for _ in range(25):
        places = chance.sample([(x, y) for x in range(5) for y in range(12)], chance.randint(2, 40))
        if chance.random() < 0.7:
            places.sort(key=lambda place: (place[1] // 2, place))
        words = [f"{chance.choice(['w', 'W', ''])}{1000 + number}" for number in range(len(places))]
        page = "".join(
            at(55 + 100 * x, 700 - 16 * y, word) for (x, y), word in zip(places, words, strict=True)
        )
        for _ in range(chance.randint(0, 15)):
            left = 50 + 100 * chance.randrange(4)
            top = 712 - 16 * chance.randrange(10)
            page += f"{left} {top} {100 * chance.randint(1, 2)} {-16 * chance.randint(1, 4)} re S "
        text = file_text("a.pdf", drawn(page))
        assert [word for word in words if word not in text] == [], page
