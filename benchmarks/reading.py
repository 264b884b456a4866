"""Measure the time and memory of turning a document into passages, at 50 pages and at 500.

    python benchmarks/reading.py

A page is 40 lines of prose and a table of 10 rows; in a workbook it is 200 rows. Each file is
read by a new process, so the CPU time includes importing its reader.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import docx
import openpyxl

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.documents import at, drawn, saved

LINES = [f"Line {n} says that the tenant pays the rent on the first day of May." for n in range(40)]
ROWS = [(f"Item {n}", str(n * 7), str(n * 11), "paid") for n in range(10)]
READ = """
import sys, time
from pathlib import Path
from moothall.formats.chunks import split_document
start = time.process_time()
count = len(split_document(sys.argv[1], Path(sys.argv[1]).read_bytes()))
peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(f"{time.process_time() - start:.1f} s, {peak // 1024} MB, {count} passages")
"""


def pdf(pages: int) -> bytes:
    prose = "".join(at(50, 780 - 14 * n, line) for n, line in enumerate(LINES))
    cells = ((x, y, cell) for y, row in enumerate(ROWS) for x, cell in enumerate(row))
    table = "".join(at(50 + 100 * x, 190 - 14 * y, cell) for x, y, cell in cells)
    return drawn(*[prose + table] * pages)


def word(pages: int) -> bytes:
    document = docx.Document()
    for line in LINES:
        document.add_paragraph(line)
    for row, texts in zip(document.add_table(len(ROWS), 4).rows, ROWS, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    *page, end = document.element.body
    for element in page * (pages - 1):
        end.addprevious(element.__copy__())
    return saved(document)


def html(pages: int) -> bytes:
    table = "".join(f"<tr><td>{'<td>'.join(row)}" for row in ROWS)
    return f"<p>{'<p>'.join(LINES)}<table>{table}</table>".encode() * pages


def workbook(pages: int) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["item", "units", "fee", "state"])
    for number in range(200 * pages):
        sheet.append([f"Item {number}", number * 7, number * 11, "paid"])
    return saved(book)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for suffix, make in {"pdf": pdf, "docx": word, "html": html, "xlsx": workbook}.items():
            for pages in (50, 500):
                file = Path(folder, f"a.{suffix}")
                file.write_bytes(make(pages))
                print(f"{suffix}, {pages} pages: ", end="", flush=True)
                subprocess.run([sys.executable, "-c", READ, file], check=True)
