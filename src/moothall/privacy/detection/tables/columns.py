"""Decide which columns of a table are sensitive, from their headings and their values."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from moothall.privacy.detection.matching import word_set
from moothall.privacy.detection.names.recogniser import NameRecogniser
from moothall.privacy.detection.tables.cells import Column, Table
from moothall.privacy.detection.tables.headings import (
    ANY_NAME,
    THING,
    classify_heading,
    may_be_sensitive,
)

_EMPTY = word_set("n/a na nan null none nil unknown true false yes no redacted")
_NETWORK = re.compile(r"\w+://\S+|0x[\da-fA-F]+|[\w.:-]+:\w+|\d+(\.\d+){3}|\S+@\S+|/\S+")
_IDENTIFIER = re.compile(r"[a-z][\w.-]*")
_ONLY_OF_PEOPLE = frozenset({"name", "birth", "id", "sensitive", "password", "email", "phone"})
_SAMPLE = 12
_SIGNS = {
    "email": re.compile(r"^\S+@\S+$"),
    "phone": re.compile(r"\d(?:[^\d.,]{0,2}\d){5}|\d\d\.\d+\.\d"),
    "id": re.compile(r"\d"),
    "birth": re.compile(r"\d"),
    "pass": re.compile(r"(?i)^(?!pass|fail|ok$|[yn]$).*[a-z]"),
}
"""What some value must have. A column `mobile` may count visits, and `pass` may count tests."""


def sensitive_columns(
    table: Table, labels: Mapping[str, str], recogniser: NameRecogniser | None
) -> dict[Column, str]:
    """Return the columns to hide whole, each with its label.

    `labels` has a label for each meaning of a heading that is to be hidden.
    """
    meanings = {column: classify_heading(column.heading) for column in table if column.values}
    sensitive = {}
    for column, meaning in meanings.items():
        if meaning == ANY_NAME and recogniser:
            meaning = "name" if _names_people(column, meanings.values(), recogniser) else None
        if meaning == "address" and all(map(_NETWORK.fullmatch, column.values)):
            continue
        if meaning in _SIGNS and not any(map(_SIGNS[meaning].search, column.values)):
            continue
        meaning = "password" if meaning == "pass" else meaning
        if meaning and meaning in labels:
            sensitive[column] = labels[meaning]
    return sensitive


def is_empty(value: str) -> bool:
    """Whether a cell says no more than that there is no value."""
    return value.lower() in _EMPTY or not value.strip("-–—?*. ")


def _names_people(
    column: Column, beside: Collection[str | None], recogniser: NameRecogniser
) -> bool:
    """Whether the column names people. It does unless its values or neighbours show otherwise."""
    values = [value for value in dict.fromkeys(column.values) if not is_empty(value)]
    sample = values[:: len(values) // _SAMPLE + 1]
    is_about_people = not _ONLY_OF_PEOPLE.isdisjoint(beside)
    if not is_about_people and all(map(_IDENTIFIER.fullmatch, sample)) and column.is_key:
        return False
    verdicts = [recogniser.is_person(value) for value in sample]
    people = verdicts.count(True)
    things = verdicts.count(False)
    if is_about_people:
        return things < len(verdicts)
    if THING in beside:
        return 2 * people > len(verdicts)
    return 2 * people >= things and things < len(verdicts)


def data_as_table(data: Any) -> Table:
    """Return JSON data as one table. The values of one key make a column, wherever they stand."""
    columns: dict[str, Column] = {}
    for heading, value in _values(data, ""):
        column = columns.get(heading) or columns.setdefault(heading, Column(heading, is_key=True))
        column.add(0, value)
    return list(columns.values())


def _values(data: Any, heading: str) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict):
        header = next(filter(_is_header, data.values()), None)
        for key, value in data.items():
            yield "", str(key)
            if header and _are_rows(value, header):  # {"columns": [...], "rows": [[...]]}
                yield from _values([header, *value], "")
            else:
                yield from _values(value, heading if str(key).isdigit() else str(key))
    elif isinstance(data, list | tuple):
        if data and _is_header(data[0]) and _are_rows(data, data[0]):
            for row in islice(data, 1, None):
                yield from _values(dict(zip(data[0], row, strict=True)), "")
        else:
            for item in data:
                yield from _values(item, heading)
    elif isinstance(data, float) and data.is_integer():
        yield heading, str(int(data))
    elif data is not None and not isinstance(data, bool):
        yield heading, str(data)


def _is_header(row: Any) -> bool:
    if not isinstance(row, list | tuple) or len(row) > 1000:
        return False
    return all(isinstance(cell, str) for cell in row) and any(map(may_be_sensitive, row))


def _are_rows(rows: Any, header: Collection[str]) -> bool:
    if not isinstance(rows, list | tuple):
        return False
    return all(isinstance(row, list | tuple) and len(row) == len(header) for row in rows)
