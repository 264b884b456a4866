"""Alter the tables inside a workbook or an SQLite database, for a script that opens it itself."""

import io
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from moothall.formats.archives import is_too_large_unpacked
from moothall.formats.tables.reader import Table

Alter = Callable[[Table], Table]

_SQLITE_HEADER = b"SQLite format 3\0"
_MAX_SECONDS = 10


def is_container(name: str, content: bytes) -> bool:
    """Return whether the file is a workbook or an SQLite database."""
    return name.lower().endswith(".xlsx") or content.startswith(_SQLITE_HEADER)


def alter_container(content: bytes, alter: Alter) -> bytes:
    """Return the file with each table altered, or unchanged if it cannot be rewritten."""
    rewrite = _alter_database if content.startswith(_SQLITE_HEADER) else _alter_workbook
    try:
        return rewrite(content, alter)
    except Exception:  # the parsers raise whatever they trip over
        return content


def _alter_workbook(content: bytes, alter: Alter) -> bytes:
    from openpyxl import load_workbook

    if is_too_large_unpacked(content):
        return content
    book = load_workbook(io.BytesIO(content), data_only=True)
    for sheet in book.worksheets:
        rows: list[Any] = list(sheet.values)
        # A title may stand above the header, which is the first row that is full.
        widths = [sum(cell is not None for cell in row) for row in rows]
        start = widths.index(max(widths)) + 1 if rows else 0
        table = alter(Table(sheet.title, [""] * sheet.max_column, rows[start:], []))
        for merged in list(sheet.merged_cells.ranges):
            sheet.unmerge_cells(str(merged))
        sheet.delete_rows(start + 1, len(rows))
        for number, row in enumerate(table.rows, start + 1):
            for column, cell in enumerate(row, 1):
                sheet.cell(number, column, cell)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _alter_database(content: bytes, alter: Alter) -> bytes:
    deadline = time.monotonic() + _MAX_SECONDS
    with closing(sqlite3.connect(":memory:")) as database:
        # Bytes 18 and 19 may say that it has a write-ahead log, which a copy in memory cannot.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (name,) in database.execute(listing).fetchall():
            quoted = '"{}"'.format(name.replace('"', '""'))
            cursor = database.execute(f"SELECT * FROM {quoted}")
            columns = [column[0] for column in cursor.description]
            table = alter(Table(name, columns, cursor.fetchall(), []))
            database.execute(f"DELETE FROM {quoted}")
            database.executemany(
                f"INSERT OR IGNORE INTO {quoted} VALUES ({', '.join('?' * len(columns))})",
                (row[: len(columns)] for row in table.rows),
            )
        database.commit()
        return database.serialize()
