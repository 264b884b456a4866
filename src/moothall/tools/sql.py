"""Read-only SQL over SQLite, CSV files and workbooks."""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from moothall.config.options import OneOrMore
from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.tables.reader import Table, is_table_file, read_tables
from moothall.protocol.work.content import Artifact
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.tool import Action, Tool

MAX_ROWS = 200
TIMEOUT_SECONDS = 10

_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|"((?:[^"]|"")*)\"""")
_SQLITE = b"SQLite format 3\0"
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)

DataFile = Path | Artifact


class Sql(Tool):
    """Run a SELECT, for up to 10 seconds and 200 rows."""

    key: ClassVar[str] = "sql"
    syntax: ClassVar[str] = "sql"
    files: OneOrMore[ExistingPath] = Field(default=(), kw_only=False)
    """SQLite, CSV, xlsx, xls and ods files, beside the room's own."""

    @property
    def needs_originals(self) -> bool:
        return bool(self.files)

    async def prepare(self, kit: RunResources) -> None:
        await run_in_thread(_describe, self.files)

    async def actions(self, work: Work) -> Sequence[Action]:
        named = {path.name for path in self.files}
        theirs = [file for file in work.artifacts if _holds_tables(file) and file.name not in named]
        sources: list[DataFile] = [*self.files, *theirs]

        def sql(query: str) -> str:
            """Run one SQLite SELECT. Dates are text, like 2027-01-31."""
            return _query(sources, query)

        tables = await run_in_thread(_describe, sources)
        # Any other is an attachment like the rest: shown as text, or else it stops the room.
        loaded = await run_in_thread(lambda: list(filter(_loads, theirs)))
        return [Action(sql, idempotent=True, more=tables, holds=loaded)]


def _holds_tables(file: Artifact) -> bool:
    return is_table_file(file.name) or file.content.startswith(_SQLITE)


def _loads(file: Artifact) -> bool:
    try:
        return file.content.startswith(_SQLITE) or bool(read_tables(file.name, file.content))
    except SetupError:
        return False


def _query(sources: Sequence[DataFile], query: str) -> str:
    # SQLite takes a misspelt "name" for a string, and would sum it to 0. Not so a `name`.
    query = _QUOTED.sub(lambda m: m[0] if m[1] is None else _quoted(m[1].replace('""', '"')), query)
    with _database(sources) as (db, _):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        db.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use is a write
        db.set_authorizer(
            lambda verb, *_: sqlite3.SQLITE_OK if verb in _READING else sqlite3.SQLITE_DENY
        )
        db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1_000_000)
        try:
            rows = (cursor := db.execute(query)).fetchmany(MAX_ROWS + 1)
        except sqlite3.Error as error:
            advice = {
                "interrupted": f"The query took over {TIMEOUT_SECONDS} seconds. Simplify it.",
                "not authorized": "The data is read-only. Use SELECT.",
                "authorization denied": "The data is read-only. Use SELECT.",
            }
            raise ValueError(advice.get(str(error), str(error))) from None
    header = [column[0] for column in cursor.description or ()]
    shown = Table("", header, rows, []).as_csv(MAX_ROWS)
    return shown + f"[only the first {MAX_ROWS} rows]" * (len(rows) > MAX_ROWS)


def _describe(sources: Sequence[DataFile]) -> str:
    with _database(sources) as (db, notes):
        listing = db.execute(
            "SELECT schema, name FROM pragma_table_list WHERE name NOT LIKE 'sqlite%'"
        )
        tables = []
        for schema, name in sorted(listing):
            columns = db.execute("SELECT name, type FROM pragma_table_info(?, ?)", (name, schema))
            typed = ", ".join(f"{_quoted(column)} {type_}".strip() for column, type_ in columns)
            tables.append(f"{'' if schema == 'main' else f'{schema}.'}{_quoted(name)}({typed})")
    return f"The tables are: {'; '.join(tables) or 'none'}. {' '.join(notes)}".strip()


@contextmanager
def _database(sources: Sequence[DataFile]) -> Iterator[tuple[sqlite3.Connection, list[str]]]:
    """A named file that will not load is an error. One of the room's is left out, with a note."""
    notes: list[str] = []
    with closing(sqlite3.connect(":memory:", uri=True, isolation_level=None)) as db:
        for source in sources:
            try:
                notes += _load(db, source)
            except (sqlite3.Error, OSError, SetupError) as error:
                why = f"Cannot load {source.name} ({error}). Mend or rename it."
                notes.append(str(error) if isinstance(error, SetupError) else why)
                if isinstance(source, Path):
                    raise SetupError(notes[-1]) from None
        yield db, notes


def _load(db: sqlite3.Connection, source: DataFile) -> list[str]:
    """Returns what its reader should know."""
    schema, notes = _identifier(Path(source.name).stem), list[str]()
    if isinstance(source, Path):
        with source.open("rb") as file:
            is_database = file.read(len(_SQLITE)) == _SQLITE
        if is_database:
            db.execute("ATTACH ? AS ?", (f"{source.as_uri()}?mode=ro", schema))
            return notes
    content = source.read_bytes() if isinstance(source, Path) else source.content
    if content.startswith(_SQLITE):
        db.execute("ATTACH ':memory:' AS ?", (schema,))
        # Bytes 18 and 19 may say that it has a write-ahead log, which a copy in memory cannot.
        db.deserialize(content[:18] + b"\1\1" + content[20:], name=schema)
        db.execute(f"SELECT count(*) FROM {_quoted(schema)}.sqlite_schema")
        return notes
    for table in read_tables(source.name, content):
        name, types = (
            _quoted(_identifier(table.name)),
            map(_type, zip(table.columns, *table.rows, strict=True)),
        )
        columns = ", ".join(f"{_quoted(c)} {t}" for c, t in zip(table.columns, types, strict=True))
        db.execute(f"CREATE TABLE {name} ({columns})")
        db.executemany(
            f"INSERT INTO {name} VALUES ({', '.join('?' * len(table.columns))})", table.rows
        )
        notes += [f"In {name}, {note}." for note in table.notes]
    return notes


def _type(column: Sequence[object]) -> str:
    kinds = {type(cell) for cell in column[1:]}
    return "TEXT" if str in kinds else "REAL" if float in kinds else "INTEGER"


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_") or "data"


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
