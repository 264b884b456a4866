"""Split a text into the cells of its tables and the prose between them.

A table may start anywhere, since a prompt or a tool's result has words around it.
"""

from typing import NamedTuple

from moothall.privacy.detection.tables.cells import Column, Table
from moothall.privacy.detection.tables.delimited import find_delimited_tables
from moothall.privacy.detection.tables.literals import collect_keyed_values, find_bracketed_tables


class TextLayout(NamedTuple):
    """The tables of a text, and the rest of it."""

    tables: list[Table]
    prose: Column
    """All that stands outside delimited tables and keys' values."""


def find_layout(text: str) -> TextLayout:
    tables: list[Table] = []
    prose = Column()
    keyed: dict[str, Column] = {}
    end = 0
    for (start, stop), table in find_delimited_tables(text):
        _read_pairs(text, end, start, keyed, prose)
        tables.append(table)
        end = stop
    _read_pairs(text, end, len(text), keyed, prose)
    tables += find_bracketed_tables(text)
    return TextLayout([*tables, list(keyed.values())] if keyed else tables, prose)


def _read_pairs(text: str, start: int, stop: int, keyed: dict[str, Column], prose: Column) -> None:
    for begin, end in collect_keyed_values(text, start, stop, keyed):
        _add_prose(prose, start, text[start:begin])
        start = end
    _add_prose(prose, start, text[start:stop])


def _add_prose(prose: Column, start: int, text: str) -> None:
    """Add prose by paragraphs, which later prompts repeat. A private key may hold a blank line."""
    for paragraph in [text] if "PRIVATE KEY" in text else text.split("\n\n"):
        prose.add(start, paragraph)
        start += len(paragraph) + 2
