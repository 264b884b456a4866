"""PostgreSQL advisory locks, by which a process shows that it is alive."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import asyncpg

from moothall.store.postgres.url import Connector

_KEY = "hashtextextended('moothall ' || {}, 0)"
_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2"
"""These make the server release the locks of a machine that is lost."""


class AdvisoryLocks:
    """The `Locks` of a PostgreSQL store. They last as long as a connection of their own."""

    def __init__(
        self,
        connector: Connector,
        query: Callable[[str, str], Awaitable[Sequence[Any]]],
        as_store_error: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._connector = connector
        self._query = query
        self._as_store_error = as_store_error
        self._names: set[str] = set()
        self._connection: asyncpg.Connection[Any] | None = None
        self._acquiring = asyncio.Lock()

    async def hold(self, name: str) -> None:
        self._names.add(name)
        await self._acquire_all()

    async def is_held(self, name: str) -> bool:
        sql = f"SELECT pg_try_advisory_xact_lock_shared({_KEY.format('?')})"
        [[free]] = await self._query(sql, name)
        return not free

    async def reacquire(self) -> None:
        """Take the locks again if their connection has broken."""
        if self._names and (self._connection is None or self._connection.is_closed()):
            await self._acquire_all()

    def close(self) -> None:
        if self._connection:
            self._connection.terminate()

    async def _acquire_all(self) -> None:
        async with self._acquiring:
            with self._as_store_error():
                if self._connection is None or self._connection.is_closed():
                    self._connection = await self._connector.connect(timeout=5, command_timeout=5)
                    await self._connection.execute(_KEEPALIVES)
                sql = f"SELECT pg_advisory_lock({_KEY.format('n')}) FROM unnest($1::text[]) AS n"
                await self._connection.execute(sql, list(self._names))
