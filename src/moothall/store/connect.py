"""Open the engine that the settings name: PostgreSQL for a URL, and otherwise SQLite."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from moothall.config.environment import Settings
from moothall.errors import require_extra
from moothall.store.engine import Engine
from moothall.store.sqlite.engine import SqliteEngine


@asynccontextmanager
async def open_engine(settings: Settings, passphrase: str | None = None) -> AsyncIterator[Engine]:
    """Open the hub's store for the block. `passphrase` overrides that of the settings."""
    engine: Engine
    if url := settings.postgres_url:
        require_extra("postgres", "asyncpg")
        from moothall.store.postgres.engine import PostgresEngine

        engine = await PostgresEngine.open(url, passphrase or settings.passphrase)
    else:
        engine = SqliteEngine(settings, passphrase)
    try:
        yield engine
    finally:
        await engine.close()
