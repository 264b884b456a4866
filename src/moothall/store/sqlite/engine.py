"""The `Engine` for SQLite. All appends of one turn of the event loop share a commit."""

import asyncio
import json
import sqlite3
from collections.abc import Sequence
from functools import cache
from typing import Any

from moothall.config.environment import Settings
from moothall.errors import StoreError
from moothall.store.engine import Append, Statement
from moothall.store.key_files import load_signer
from moothall.store.migrations import HUB_FORMAT
from moothall.store.sqlite.database import Database
from moothall.store.sqlite.locks import FileLocks

_POLL_SECONDS = 0.1
_POLLS_PER_WAIT = 50


class SqliteEngine:
    """A hub's store in one file, which several processes on one machine can use at once."""

    is_shared = False

    def __init__(self, settings: Settings, passphrase: str | None = None) -> None:
        self._file = Database(settings.store_path, HUB_FORMAT, passphrase or settings.passphrase)
        self.cipher = self._file.cipher
        self.signer = load_signer(settings.home)
        self.locks = FileLocks(settings.store_path)
        self._pending: list[tuple[Append, asyncio.Future[bool]]] = []
        self._file.has_changed()  # the first call sets the baseline

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        return self._file.query(sql, *values)

    async def append(self, append: Append) -> bool:
        loop = asyncio.get_running_loop()
        if not self._pending:
            loop.call_soon(self._commit)
        done: asyncio.Future[bool] = loop.create_future()
        self._pending.append((append, done))
        return await done

    async def execute(self, statement: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            with self._file.transaction() as db:
                db.executemany(_for_one_row(statement), rows)

    async def wait_for_writes(self) -> None:
        for _ in range(_POLLS_PER_WAIT):
            await asyncio.sleep(_POLL_SECONDS)
            if self._file.has_changed():
                return

    async def last_events(self, logs: Sequence[str]) -> Sequence[tuple[str, int]]:
        last = "(SELECT max(seq) FROM events WHERE room = value)"
        sql = f"SELECT value, {last} AS last FROM json_each(?) WHERE last IS NOT NULL"
        return self._file.query(sql, json.dumps(logs))

    async def settled_number(self, table: str, after: int = 0) -> int:
        # SQLite has one writer at a time, so its rows are numbered in the order of their commits.
        [[newest]] = self._file.query(f"SELECT coalesce(max(number), 0) FROM {table}")
        return int(newest)

    async def scrub(self) -> None:
        self._file.scrub()

    async def damage_error(self, what: str, consequence: str = "") -> StoreError:
        return self._file.damage_error(what, consequence)

    async def rekey(self, passphrase: str | None) -> None:
        self._file.rekey(passphrase)
        self.cipher = self._file.cipher

    async def close(self) -> None:
        self._commit()
        self._file.close()
        self.locks.close()

    def _commit(self) -> None:
        # This blocks the loop for one fsync, which costs less than handing over to a thread.
        batch = [(append, done) for append, done in self._pending if not done.cancelled()]
        self._pending = []
        if not batch:
            return
        try:
            with self._file.transaction() as db:
                outcomes = [_try_append(db, append) for append, _ in batch]
        except Exception as error:
            for _, done in batch:
                done.set_exception(error)
            return
        for (_, done), outcome in zip(batch, outcomes, strict=True):
            done.set_result(outcome)


def _try_append(db: sqlite3.Connection, append: Append) -> bool:
    """Run the append's statements, unless its log has moved on."""
    [last] = db.execute("SELECT max(seq) FROM events WHERE room = ?", (append.room,)).fetchone()
    if (last or 0) != append.first - 1:
        return False
    for statement, rows in append.rows.items():
        db.executemany(_for_one_row(statement), rows)
    return True


@cache
def _for_one_row(statement: Statement) -> str:
    row = ", ".join(f"? AS {name}" for name in statement.column_names)
    return (statement.in_sqlite or statement.sql).format(new=f"(SELECT {row}) AS new")
