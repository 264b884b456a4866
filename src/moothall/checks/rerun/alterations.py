"""Make altered copies of a room's data. A figure that none of them changes is not from the data.

No one alteration changes every honest figure, and a script may fail on any of them, so there are
several. Those that change the most figures and break the fewest scripts come first.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from moothall.checks.rerun.workbooks_and_sqlite import alter_container, is_container
from moothall.formats.decoding import decode
from moothall.formats.tables.cells import Cell
from moothall.formats.tables.reader import Table
from moothall.tools.python import ScriptFolder

Rows = list[tuple[Cell, ...]]
Alteration = Callable[[Table, Collection[int]], Table]
"""Takes a table, and the places of the columns that may be keys."""

_AMOUNT = re.compile(r"(?<![\w/:.])(?<!\d-)\d+(?![\w/:-]|\.\d+\.)")
"""A whole number, or the whole part of one, that is no part of a date, a time or a name."""
_MAX_LABELS = 50
_DATE_SHIFT = timedelta(days=1500)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def altered_folders(
    folder: ScriptFolder, looked_up: Collection[Decimal], words: Sequence[str]
) -> Iterator[dict[str, bytes]]:
    """Yield the folder's files, altered in one way after another.

    A column that holds one of the numbers that the script has `looked_up` may be a key, which the
    gentler alterations leave alone. `words` are the script's strings, which it may be counting.
    """
    texts = _text_files(folder)
    of_tables: list[Alteration] = [*_TABLE_ALTERATIONS, partial(_with_rare_rows, words=words)]
    for number, alteration in enumerate(of_tables):
        alter = partial(_alter_table, alteration=alteration, looked_up=looked_up)
        files = dict(folder.files)
        for name, content in folder.files.items():
            if name in folder.tables:
                files[name] = alter(folder.tables[name]).as_csv().encode()
            elif is_container(name, content):
                files[name] = alter_container(content, alter)
        if number < len(_TEXT_ALTERATIONS):
            for name, text in texts.items():
                files[name] = _TEXT_ALTERATIONS[number](text).encode()
        if files != folder.files:
            yield files


def unalterable_files(folder: ScriptFolder) -> list[str]:
    """Return the names of the files that cannot be altered, such as PDF and Parquet."""
    alterable = {*folder.tables, *_text_files(folder)}
    others = ((name, content) for name, content in folder.files.items() if name not in alterable)
    return [
        name
        for name, content in others
        if content and not name.endswith(".py") and not is_container(name, content)
    ]


def _alter_table(table: Table, alteration: Alteration, looked_up: Collection[Decimal]) -> Table:
    return alteration(table, _key_columns(table, looked_up))


def _text_files(folder: ScriptFolder) -> dict[str, str]:
    """Return the text of each text file that is neither a table nor a script, by name."""
    others = (name for name in folder.files if name not in folder.tables)
    texts = {name: decode(folder.files[name]) for name in others if not name.endswith(".py")}
    return {name: text for name, text in texts.items() if text}


def _key_columns(table: Table, looked_up: Collection[Decimal]) -> set[int]:
    """Return the places of the columns that hold years, or a number that is looked up."""
    keys = set()
    for place, column in enumerate(zip(*table.rows, strict=True)):
        cells = set(column) - {None}
        if all(isinstance(cell, int) for cell in cells):
            are_years = all(1900 <= cell <= 2100 for cell in cells)
            if are_years or any(value in cells for value in looked_up):
                keys.add(place)
    return keys


def _map_cells(rows: Rows, change: Callable[[Cell, int], Cell], keys: Collection[int]) -> Rows:
    """Apply `change` to each cell outside the keys, with a salt that differs between neighbours."""
    return [
        tuple(
            cell if place in keys else change(cell, number * (place + 1) + place)
            for place, cell in enumerate(row)
        )
        for number, row in enumerate(rows)
    ]


def _other_number(cell: Cell, salt: int) -> Cell:
    """Change a number out of proportion, so that shares and correlations change too."""
    return cell * (2 + salt % 3) + 1 + salt % 5 if isinstance(cell, int | float) else cell


def _extreme_number(cell: Cell, salt: int) -> Cell:
    """Move a number across any threshold, so that even a count of none or of all changes."""
    if not isinstance(cell, int | float):
        return cell
    return (cell * 100_000 + 7, -abs(cell) - 1, 0 * cell)[salt % 3]


def _other_label(cell: Any, salt: int) -> Any:
    """Return another date, year, code or name, and the same one for cells that were equal."""
    if isinstance(cell, int | float):
        return cell + 37
    if isinstance(cell, date):  # in a workbook
        return cell + _DATE_SHIFT
    if not isinstance(cell, str):
        return cell
    if _ISO_DATE.match(cell):
        with suppress(ValueError, OverflowError):
            return f"{date.fromisoformat(cell[:10]) + _DATE_SHIFT}{cell[10:]}"
    return _other_digits(cell) if re.search(r"\d", cell) else f"{cell} b"


def _renumbered(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=_map_cells(table.rows, _other_number, keys))


def _grown(table: Table, keys: Collection[int]) -> Table:
    return _renumbered(_repeated(table, keys), keys)


def _repeated(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=[*table.rows, *table.rows, *table.rows[::3]])


def _shortened(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=table.rows[: (len(table.rows) + 1) // 2])


def _relabelled(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=_map_cells(table.rows, _other_label, ()))


def _with_new_labels(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=[*table.rows, *_relabelled(table, keys).rows])


def _with_extremes(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=_map_cells(table.rows, _extreme_number, keys))


def _with_gaps(table: Table, keys: Collection[int]) -> Table:
    return table._replace(rows=[*table.rows, (None,) * len(table.columns)])


def _widened(table: Table, keys: Collection[int]) -> Table:
    rows = [(*row, 1) for row in _repeated(table, keys).rows]
    return table._replace(columns=[*table.columns, "added"], rows=rows)


def _with_rare_rows(table: Table, keys: Collection[int], words: Sequence[str]) -> Table:
    """Add what the script may look for and not find: two outliers, and each of its words."""
    last = table.rows[-1:]
    rows = list(table.rows)
    rows += _map_cells(last, lambda cell, _: _extreme_number(cell, 0), keys)
    rows += _map_cells(last, lambda cell, _: _extreme_number(cell, 1), keys)
    labels = [word for word in words if 0 < len(word) < 40 and word not in table.columns]
    for label in labels[:_MAX_LABELS]:
        rows += [tuple(label if _is_name(cell) else cell for cell in row) for row in last]
    return table._replace(rows=rows)


def _is_name(cell: Cell) -> bool:
    return isinstance(cell, str) and not _ISO_DATE.match(cell)


_TABLE_ALTERATIONS: tuple[Alteration, ...] = (
    *(_grown, _with_new_labels, _shortened, _renumbered),
    *(_relabelled, _with_extremes, _with_gaps, _widened),
)


def _other_digits(text: str) -> str:
    """Change the last digit of each number, so that it stays a number of the same form."""
    return re.sub(
        r"[0-9](?![0-9])",
        lambda last: "8" if last[0] == "9" else str(int(last[0]) + 1),
        text,
    )


def _resized(text: str, resize: Callable[[Sequence[Any]], list[Any]]) -> str:
    """Resize each list in JSON, or else the list of the text's lines."""

    def resized(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resized(item) for key, item in value.items()}
        return resize(value) if isinstance(value, list) else value

    try:
        return json.dumps(resized(json.loads(text)))
    except (ValueError, RecursionError):
        lines = text.splitlines()
        return "".join(f"{line}\n" for line in resize(lines))


_TEXT_ALTERATIONS: tuple[Callable[[str], str], ...] = (
    partial(_AMOUNT.sub, lambda amount: str(int(amount[0][:100]) * 2 + 1)),
    partial(_resized, resize=lambda items: [*items, *(items[1:] or items)]),  # not a header twice
    partial(_resized, resize=lambda items: list(items[: (len(items) + 1) // 2])),
    partial(_resized, resize=lambda items: [*items[:1], *items[1:][::-1][::2]]),
    _other_digits,
)
