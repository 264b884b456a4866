"""Lists of records as people save them: JSON Lines, JSON, YAML, CSV or a workbook."""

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
from moothall.formats.tables.reader import is_table_file, read_tables
from moothall.formats.text import decode, strip_fence
from moothall.protocol.limits import MAX_FILE_MB, MB
from moothall.protocol.values import canonical_json
from moothall.protocol.work.content import Artifact

_SPACE = re.compile(r"\s*")


class Record(NamedTuple):
    location: str
    """The file and the place in it, for messages."""
    fields: dict[str, Any]


def read_records(path: Path, key: str, headings: tuple[str, ...] = ()) -> list[Record]:
    """YAML and JSON may also hold the list under `key`. What stands beside it applies to all.

    A table is known by having one of the `headings`.
    """
    suffix = path.suffix.lower()
    if suffix in (".numbers", ".parquet"):
        raise SetupError(f"{path} cannot be read. Save it as .xlsx, CSV or JSON Lines.")
    if suffix in (".yaml", ".yml"):
        document = YamlFile(path, of_records=True)
        shared, items = _unwrapped(document.data, key)
        above = [key] * (isinstance(document.data, Mapping) and key in document.data)
        found = [(f"{path}:{document.line_of([*above, n])}", item) for n, item in enumerate(items)]
    else:
        content, shared = _content(path), {}
        text = None if is_table_file(path.name) else decode(content)
        text = text and strip_fence(text)
        is_json = ".json" in path.name.lower() or (text or "").lstrip().startswith(("{", "["))
        if is_json and text is None:
            raise SetupError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
        found = list(_values(path, text or "") if is_json else _rows(path, content, headings))
        if is_json and len(found) == 1:
            shared, items = _unwrapped(found[0][1], key)
            found = [(f"{path}, item {n}", item) for n, item in enumerate(items, 1)]
    if not found:
        raise SetupError(f"{path} holds no {key}. Check that it is the right file.")
    return [_record(where, item, shared) for where, item in found]


def _record(where: str, item: object, shared: Mapping[str, Any]) -> Record:
    if not isinstance(item, Mapping):
        raise SetupError(f"{where}: Cannot use {item!r:.40} here. Write it as KEY: VALUE pairs.")
    fields = {str(name): value for name, value in {**shared, **item}.items()}
    for name, common in shared.items():
        if isinstance(common, Mapping) and isinstance(own := item.get(name), Mapping):
            fields[name] = {**common, **own}
    try:
        canonical_json(fields)
    except (ValueError, TypeError, RecursionError):
        raise SetupError(
            f"{where}: It holds half of a character, or a value that JSON cannot. Write it as text."
        ) from None
    return Record(where, fields)


def _unwrapped(data: Any, key: str) -> tuple[dict[str, Any], list[Any]]:
    if isinstance(data, Mapping) and isinstance(data.get(key), list):
        return {name: value for name, value in data.items() if name != key}, data[key]
    return {}, data if isinstance(data, list) else [] if data is None else [data]


def _content(path: Path) -> bytes:
    content, most = Artifact.read(path).content, MAX_FILE_MB * MB
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most + 1)
        except (OSError, EOFError, zlib.error):
            raise SetupError(f"{path} cannot be unpacked. Fetch it again.") from None
    if len(content) > most:
        raise SetupError(f"{path} unpacks to over {MAX_FILE_MB} MB. Give a part of it.")
    return content


def _values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """One after another, however they are laid out. An empty cell may have become a NaN."""
    decoder, end, line = json.JSONDecoder(parse_constant=lambda _: None), 0, 1
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", "too deep, or too long a number").removesuffix(" at")
            raise SetupError(f"{path}:{line}: This is not valid JSON ({why}). Mend it.") from None
        yield f"{path}:{line}", value
        line += text.count("\n", start, end)


def _rows(path: Path, content: bytes, headings: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Of every sheet that has one of the headings, or else of the first."""
    tables = read_tables(path.name, content, typed=False, headings=headings)
    wanted = [table for table in tables if {c.casefold() for c in table.columns} & set(headings)]
    rows = ((table.columns, row) for table in wanted or tables[:1] for row in table.rows)
    for number, (columns, row) in enumerate(rows, 1):
        where, record = f"{path}, row {number}", dict[str, Any]()
        for column, cell in zip(columns, row, strict=True):
            if cell is not None and not _put(record, column, cell):
                raise SetupError(f"{where}: {column} and another column say the same. Empty one.")
        yield where, record


def _put(record: dict[str, Any], column: str, cell: object) -> bool:
    """`a.b` is the key b within a."""
    outer, _, inner = column.partition(".")
    if not inner or inner.startswith(" "):
        return record.setdefault(column, cell) is cell
    within = record.setdefault(outer, {})
    return isinstance(within, dict) and _put(within, inner, cell)
