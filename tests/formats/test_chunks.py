"""A document is split into passages that make sense alone."""

import openpyxl
from support.documents import saved

from moothall.formats.chunks import split_document


def test_every_passage_of_a_table_has_its_sheet_title_and_header():
    book = openpyxl.Workbook()
    book.active.title = "2026"
    for row in (["In thousands"], [], ["item", "fee"], *([f"loan {n}", n] for n in range(200))):
        book.active.append(row)
    passages = [str(chunk) for chunk in split_document("fees.xlsx", saved(book))]
    head = "fees / Sheet 2026: In thousands\n\n| item | fee |\n| --- | --- |\n"
    assert len(passages) > 3
    rows = [row for passage in passages for row in passage.removeprefix(head).split("\n")]
    assert rows == [f"| loan {n} | {n} |" for n in range(200)]
    assert all(passage.startswith(head) for passage in passages)
