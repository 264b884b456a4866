"""The hub's store in one file."""

import asyncio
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


class SqliteEngine:
    is_shared = False

    def __init__(self, settings: Settings, passphrase: str | None = None) -> None:
        self._file = Database(settings.store_path, HUB_FORMAT, passphrase or settings.passphrase)
        self.cipher, self.signer = self._file.cipher, load_signer(settings.home)
        self.locks = FileLocks(settings.store_path)
        self._pending: list[tuple[Append, asyncio.Future[bool]]] = []
        self._file.has_changed()

    async def query(self, sql: str, *values: object) -> Sequence[Any]:
        return self._file.query(sql, *values)

    async def append(self, append: Append) -> bool:
        loop = asyncio.get_running_loop()
        if not self._pending:
            loop.call_soon(self._commit)
        self._pending.append((append, done := loop.create_future()))
        return bool(await done)

    async def execute(self, step: Statement, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            with self._file.transaction() as db:
                db.executemany(_for_one_row(step), rows)

    async def wait_for_writes(self) -> int:
        own = 0
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            [[newest]] = self._file.query("SELECT coalesce(max(number), 0) FROM events")
            if self._file.has_changed():
                return own
            own = newest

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
        batch, self._pending = [each for each in self._pending if not each[1].cancelled()], []
        if not batch:
            return
        try:
            with self._file.transaction() as db:
                outcomes = [_try(db, append) for append, _ in batch]
        except Exception as error:
            for _, done in batch:
                done.set_exception(error)
            return
        for (_, done), outcome in zip(batch, outcomes, strict=True):
            done.set_result(outcome)


def _try(db: sqlite3.Connection, append: Append) -> bool:
    [last] = db.execute("SELECT max(seq) FROM events WHERE room = ?", (append.room,)).fetchone()
    if (last or 0) != append.first - 1:
        return False
    for step, rows in append.rows.items():
        db.executemany(_for_one_row(step), rows)
    return True


@cache
def _for_one_row(step: Statement) -> str:
    row = ", ".join(f"? AS {name}" for name in step.column_names)
    return (step.in_sqlite or step.sql).format(new=f"(SELECT {row}) AS new")
