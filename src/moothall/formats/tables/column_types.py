"""Give each column of a table its numbers or dates, and note what could mislead a query."""

from collections.abc import Iterator, Mapping, Sequence

from moothall.errors import SetupError
from moothall.formats.tables.cells import (
    DECIMAL_COMMA,
    DECIMAL_POINT,
    MERGED_DOWN,
    Cell,
    is_percentage,
    is_typed,
    parse_column,
)
from moothall.formats.tables.headers import TOTAL

Columns = Mapping[str, Sequence[Cell]]


def type_columns(file: str, columns: Columns, delimiter: str | None) -> Columns:
    """Return each column with its text parsed as numbers or dates, where all of it parses.

    If a column could be read in two ways, the other columns decide. Raise a SetupError if they
    cannot.
    """
    found = {name: parse_column(cells) for name, cells in columns.items()}
    proven = {next(iter(ways)) for ways in found.values() if len(ways) == 1}
    if delimiter == "," and DECIMAL_COMMA not in proven:
        proven.add(DECIMAL_POINT)
    typed = {}
    for name, ways in found.items():
        cells = columns[name]
        if len({tuple(values) for values in ways.values()}) > 1:
            likely = ways.keys() & proven
            if len(likely) != 1:
                one, other = ways.values()
                cell = next(c for c, a, b in zip(cells, one, other, strict=True) if a != b)
                raise SetupError(
                    f"In {file}, {cell!r} in the column {name} could have {' or '.join(ways)}. "
                    "Write dates as 2027-01-31, and numbers with no thousands separator."
                )
            ways = {way: ways[way] for way in likely}
        typed[name] = next(iter(ways.values()), cells)
    return typed


def notes_on_typing(name: str, cells: Sequence[Cell], values: Sequence[Cell]) -> Iterator[str]:
    """Say why a column that looks like figures stayed text, or which century was assumed."""
    sample = [cell for cell in cells[:200] if cell is not None]
    if values is cells and 2 * sum(map(is_typed, sample)) >= len(sample):
        odd = next((cell for cell in cells if cell is not None and not is_typed(cell)), None)
        why = "its cells are written in different ways" if odd is None else f"of {odd!r:.40}"
        yield f"{name} is text because {why}, so its sums and its order cannot be trusted"
    for cell, value in zip(cells[:1], values, strict=False):
        if isinstance(value, str) and cell != value and value[:4] not in str(cell):
            yield f"in {name}, {cell} was read as {value}"


def notes_on_values(name: str, shown: Sequence[str], values: Sequence[Cell]) -> Iterator[str]:
    """Point out the cells whose value is not what a reader of the sheet would expect."""
    for text, value in zip(shown, values, strict=False):
        if isinstance(value, float) and is_percentage(text):
            yield f"in {name}, {text} was read as {value:g}"
        elif isinstance(value, str) and TOTAL.fullmatch(value):
            yield f"{name} has a row {value!r} among the others, which a sum should leave out"
        elif value is None and text.endswith(MERGED_DOWN):
            yield f"in {name}, a number that is merged down rows counts once"
