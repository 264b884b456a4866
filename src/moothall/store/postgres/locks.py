"""Locks in PostgreSQL, by which a process shows that it is alive."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import asyncpg

from moothall.store.postgres.url import Connector

_KEY = "hashtextextended('moothall ' || {}, 0)"
_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2"
"""So that the server lets go when a whole machine is lost."""


class AdvisoryLocks:
    """They last as long as their connection, which is opened only when one is wanted."""

    def __init__(
        self,
        connector: Connector,
        query: Callable[[str, str], Awaitable[Sequence[Any]]],
        explained: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._connector, self._query, self._explained = connector, query, explained
        self._names: set[str] = set()
        self._connection: asyncpg.Connection[Any] | None = None
        self._taking = asyncio.Lock()

    async def hold(self, name: str) -> None:
        self._names.add(name)
        await self._take_all()

    async def is_held(self, name: str) -> bool:
        sql = f"SELECT pg_try_advisory_xact_lock_shared({_KEY.format('?')})"
        [[free]] = await self._query(sql, name)
        return not free

    async def reacquire(self) -> None:
        """Take them again if their connection has broken."""
        if self._names and (self._connection is None or self._connection.is_closed()):
            await self._take_all()

    def close(self) -> None:
        if self._connection:
            self._connection.terminate()

    async def _take_all(self) -> None:
        async with self._taking:
            with self._explained():
                if self._connection is None or self._connection.is_closed():
                    self._connection = await self._connector.connect(timeout=5, command_timeout=5)
                    await self._connection.execute(_KEEPALIVES)
                sql = f"SELECT pg_advisory_lock({_KEY.format('n')}) FROM unnest($1::text[]) AS n"
                await self._connection.execute(sql, list(self._names))
