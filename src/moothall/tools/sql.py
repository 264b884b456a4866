"""The `sql` tool: run read-only queries over SQLite databases, CSV files and workbooks.

Each query gets a new in-memory database, into which the tables are loaded and to which the SQLite
files are attached. An authorizer then allows nothing but reading.
"""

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
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool

MAX_ROWS = 200
TIMEOUT_SECONDS = 10

_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|"(?P<double>(?:[^"]|"")*)\"""")
_SQLITE_MAGIC = b"SQLite format 3\0"
_READ_OPERATIONS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)

DataFile = Path | Artifact
"""A file that the tool's settings name, or one of the room's."""


class Sql(Tool):
    """Run a SELECT, for up to 10 seconds and 200 rows."""

    key: ClassVar[str] = "sql"
    syntax: ClassVar[str] = "sql"
    files: OneOrMore[ExistingPath] = Field(default=(), kw_only=False)
    """SQLite, CSV, xlsx, xls and ods files, beside the room's own."""

    @property
    def needs_originals(self) -> bool:
        return bool(self.files)

    async def prepare(self, resources: RunResources) -> None:
        await run_in_thread(_describe, self.files)  # it raises if a file does not load

    async def actions(self, work: Work) -> Sequence[Action]:
        own_names = {path.name for path in self.files}
        room_files = [f for f in work.artifacts if _looks_like_data(f) and f.name not in own_names]
        files: list[DataFile] = [*self.files, *room_files]

        def sql(query: str) -> str:
            """Run one SQLite SELECT. Dates are text, like 2027-01-31."""
            return _run_query(files, query)

        tables = await run_in_thread(_describe, files)
        # A file that does not load is left to the prompt, which shows it or stops the room.
        loadable = await run_in_thread(lambda: list(filter(_is_loadable, room_files)))
        return [
            Action(sql, idempotent=True, reads_only=True, details=tables, queried_files=loadable)
        ]


def _looks_like_data(file: Artifact) -> bool:
    return is_table_file(file.name) or file.content.startswith(_SQLITE_MAGIC)


def _is_loadable(file: Artifact) -> bool:
    try:
        return file.content.startswith(_SQLITE_MAGIC) or bool(read_tables(file.name, file.content))
    except SetupError:
        return False


def _run_query(files: Sequence[DataFile], query: str) -> str:
    """Return the query's first rows as CSV."""
    with _open_database(files) as (db, _):
        _restrict(db)
        try:
            cursor = db.execute(_with_backtick_names(query))
            rows = cursor.fetchmany(MAX_ROWS + 1)
        except sqlite3.Error as error:
            raise ValueError(_explain(error)) from None
    header = [column[0] for column in cursor.description or ()]
    csv = Table("", header, rows, []).as_csv(MAX_ROWS)
    return f"{csv}[only the first {MAX_ROWS} rows]" if len(rows) > MAX_ROWS else csv


def _restrict(db: sqlite3.Connection) -> None:
    """From here on, allow only reading, for a limited time and with values of a limited size."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    db.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use is a write

    def authorise(operation: int, *_: object) -> int:
        return sqlite3.SQLITE_OK if operation in _READ_OPERATIONS else sqlite3.SQLITE_DENY

    db.set_authorizer(authorise)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1_000_000)


def _with_backtick_names(query: str) -> str:
    """Turn "name" into `name`. SQLite takes a misspelt "name" for a string, and sums it to 0."""

    def requote(match: re.Match[str]) -> str:
        name = match["double"]
        return match[0] if name is None else _quote(name.replace('""', '"'))

    return _QUOTED.sub(requote, query)


def _explain(error: sqlite3.Error) -> str:
    if str(error) == "interrupted":
        return f"The query took over {TIMEOUT_SECONDS} seconds. Simplify it."
    if str(error) in ("not authorized", "authorization denied"):
        return "The data is read-only. Use SELECT."
    return str(error)


def _describe(files: Sequence[DataFile]) -> str:
    """Return the tables with their columns, and any notes on how they were read."""
    with _open_database(files) as (db, notes):
        listing = "SELECT schema, name FROM pragma_table_list WHERE name NOT LIKE 'sqlite%'"
        tables = []
        for schema, name in sorted(db.execute(listing)):
            columns = db.execute("SELECT name, type FROM pragma_table_info(?, ?)", (name, schema))
            typed = ", ".join(f"{_quote(column)} {type_}".strip() for column, type_ in columns)
            prefix = "" if schema == "main" else f"{schema}."
            tables.append(f"{prefix}{_quote(name)}({typed})")
    return f"The tables are: {'; '.join(tables) or 'none'}. {' '.join(notes)}".strip()


@contextmanager
def _open_database(files: Sequence[DataFile]) -> Iterator[tuple[sqlite3.Connection, list[str]]]:
    """Yield a database of the files, with notes for the model.

    If a file from the settings does not load, that is a SetupError. One of the room's is left out.
    """
    notes: list[str] = []
    with closing(sqlite3.connect(":memory:", uri=True, isolation_level=None)) as db:
        for file in files:
            try:
                notes += _load(db, file)
            except (sqlite3.Error, OSError, SetupError) as error:
                problem = str(error)
                if not isinstance(error, SetupError):
                    problem = f"Cannot load {file.name} ({error}). Mend or rename it."
                if isinstance(file, Path):
                    raise SetupError(problem) from None
                notes.append(problem)
        yield db, notes


def _load(db: sqlite3.Connection, file: DataFile) -> list[str]:
    """Add the file's tables to the database, and return notes on how they were read."""
    schema = _identifier(Path(file.name).stem)
    if isinstance(file, Path) and _is_database(file):
        db.execute("ATTACH ? AS ?", (f"{file.as_uri()}?mode=ro", schema))
        return []
    content = file.read_bytes() if isinstance(file, Path) else file.content
    if content.startswith(_SQLITE_MAGIC):
        _attach_copy(db, schema, content)
        return []
    notes = []
    for table in read_tables(file.name, content):
        name = _quote(_identifier(table.name))
        _create_table(db, name, table)
        notes += [f"In {name}, {note}." for note in table.notes]
    return notes


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def _attach_copy(db: sqlite3.Connection, schema: str, content: bytes) -> None:
    db.execute("ATTACH ':memory:' AS ?", (schema,))
    # Bytes 18 and 19 may say that it has a write-ahead log, which a copy in memory cannot have.
    db.deserialize(content[:18] + b"\1\1" + content[20:], name=schema)
    db.execute(f"SELECT count(*) FROM {_quote(schema)}.sqlite_schema")  # it fails if damaged


def _create_table(db: sqlite3.Connection, name: str, table: Table) -> None:
    columns = zip(table.columns, *table.rows, strict=True)
    definitions = ", ".join(f"{_quote(title)} {_column_type(cells)}" for title, *cells in columns)
    db.execute(f"CREATE TABLE {name} ({definitions})")
    slots = ", ".join("?" * len(table.columns))
    db.executemany(f"INSERT INTO {name} VALUES ({slots})", table.rows)


def _column_type(cells: Sequence[object]) -> str:
    types = {type(cell) for cell in cells}
    if str in types:
        return "TEXT"
    return "REAL" if float in types else "INTEGER"


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_") or "data"


def _quote(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
