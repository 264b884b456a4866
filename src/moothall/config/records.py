"""Read a list of records, such as evaluation cases, from JSON Lines, JSON, YAML or a table."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.formats.decoding import decode_strictly
from moothall.formats.tables.reader import is_table_file, read_tables
from moothall.formats.text import strip_fence
from moothall.protocol.limits import MAX_FILE_MB, MB
from moothall.protocol.values import canonical_json
from moothall.protocol.work.content import Artifact

_NOT_SPACE = re.compile(r"\S")

_Item = tuple[str, Any]
"""A place in the file, and the value that stands there."""


class Record(NamedTuple):
    """One item of the list."""

    location: str
    """The file and the place in it, for messages."""
    fields: dict[str, Any]


def read_records(path: Path, key: str, headings: tuple[str, ...] = ()) -> list[Record]:
    """Return the file's records, or raise a SetupError that names the faulty one.

    YAML and JSON may hold the list under `key`, and then the keys beside it apply to every record.
    A table's header is the row that has one of the `headings`.
    """
    suffix = path.suffix.lower()
    if suffix in (".numbers", ".parquet"):
        raise SetupError(f"{path} cannot be read. Save it as .xlsx, CSV or JSON Lines.")
    if suffix in (".yaml", ".yml"):
        shared, items = _read_yaml(path, key)
    else:
        shared, items = _read_json_or_table(path, key, headings)
    if not items:
        raise SetupError(f"{path} holds no {key}. Check that it is the right file.")
    return [_build_record(where, item, shared) for where, item in items]


def _read_yaml(path: Path, key: str) -> tuple[dict[str, Any], list[_Item]]:
    file = YamlFile(path, of_records=True)
    shared, items = _unwrap(file.data, key)
    parents = [key] if isinstance(file.data, Mapping) and key in file.data else []
    return shared, [(f"{path}:{file.line_of([*parents, n])}", item) for n, item in enumerate(items)]


def _read_json_or_table(
    path: Path, key: str, headings: tuple[str, ...]
) -> tuple[dict[str, Any], list[_Item]]:
    content = _read_bytes(path)
    decoded = None if is_table_file(path.name) else decode_strictly(str(path), content)
    text = strip_fence(decoded or "")
    if ".json" not in path.name.lower() and not text.lstrip().startswith(("{", "[")):
        return {}, list(_table_rows(path, content, headings))
    if decoded is None:
        raise SetupError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
    values = list(_json_values(path, text))
    if len(values) != 1:
        return {}, values
    shared, items = _unwrap(values[0][1], key)
    return shared, [(f"{path}, item {n}", item) for n, item in enumerate(items, 1)]


def _build_record(where: str, item: object, shared: Mapping[str, Any]) -> Record:
    if not isinstance(item, Mapping):
        raise SetupError(f"{where}: Cannot use {item!r:.40} here. Write it as KEY: VALUE pairs.")
    fields = {str(name): value for name, value in {**shared, **item}.items()}
    for name, common in shared.items():
        own = item.get(name)
        if isinstance(common, Mapping) and isinstance(own, Mapping):
            fields[name] = {**common, **own}
    try:
        canonical_json(fields)
    except (ValueError, TypeError, RecursionError):
        raise SetupError(
            f"{where}: It holds half of a character, or a value that JSON cannot. Write it as text."
        ) from None
    return Record(where, fields)


def _unwrap(data: Any, key: str) -> tuple[dict[str, Any], list[Any]]:
    """Return the fields that all items share, and the items."""
    if isinstance(data, Mapping) and isinstance(data.get(key), list):
        return {name: value for name, value in data.items() if name != key}, data[key]
    if data is None:
        return {}, []
    return {}, data if isinstance(data, list) else [data]


def _read_bytes(path: Path) -> bytes:
    """Return the file's bytes, unpacked if it is gzipped."""
    content = Artifact.read(path).content
    limit = MAX_FILE_MB * MB
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
        except (OSError, EOFError, zlib.error):
            raise SetupError(f"{path} cannot be unpacked. Fetch it again.") from None
    if len(content) > limit:
        raise SetupError(f"{path} unpacks to over {MAX_FILE_MB} MB. Give a part of it.")
    return content


def _json_values(path: Path, text: str) -> Iterator[_Item]:
    """Yield each JSON value with its line, however they are laid out. A NaN is an empty cell."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    end = 0
    line = 1
    while match := _NOT_SPACE.search(text, end):
        start = match.start()
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", "too deep, or too long a number").removesuffix(" at")
            raise SetupError(f"{path}:{line}: This is not valid JSON ({why}). Mend it.") from None
        yield f"{path}:{line}", value
        line += text.count("\n", start, end)


def _table_rows(path: Path, content: bytes, headings: tuple[str, ...]) -> Iterator[_Item]:
    """Yield the rows of every sheet that has one of the headings, or else those of the first."""
    tables = read_tables(path.name, content, typed=False, headings=headings)
    wanted = [table for table in tables if {c.casefold() for c in table.columns} & set(headings)]
    rows = ((table.columns, row) for table in wanted or tables[:1] for row in table.rows)
    for number, (columns, row) in enumerate(rows, 1):
        where = f"{path}, row {number}"
        record: dict[str, Any] = {}
        for column, cell in zip(columns, row, strict=True):
            if cell is not None and not _set_field(record, column, cell):
                raise SetupError(f"{where}: {column} and another column say the same. Empty one.")
        yield where, record


def _set_field(record: dict[str, Any], column: str, cell: object) -> bool:
    """Set a cell in the record, where `a.b` is the key b within a. Return False if it is taken."""
    outer, _, inner = column.partition(".")
    if not inner or inner.startswith(" "):
        return record.setdefault(column, cell) is cell
    within = record.setdefault(outer, {})
    return isinstance(within, dict) and _set_field(within, inner, cell)
