"""`backup` and `move`: copy a hub's SQLite store. They run on the hub's machine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import Db, no_store_error, settings_for
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.config.environment import Settings


def backup(folder: Annotated[Path, typer.Argument(metavar="DIR")], db: Db = None) -> None:
    """Copy a SQLite hub as of one moment, even while it runs.

    The copy can be used as a MOOTHALL_HOME.
    """
    from moothall.store.backup import back_up

    back_up(_require_sqlite(db, "Use pg_dump."), folder)
    print(f"{folder} holds the store and its signing key. Keep it private.")


def move(url: Annotated[str, typer.Argument(metavar="URL")], db: Db = None) -> None:
    """Copy a SQLite hub into an empty PostgreSQL database.

    The signing key is copied too. Stop the hub first.
    """
    import asyncio

    from moothall.config.environment import Settings
    from moothall.server import address_file
    from moothall.store.backup import copy_to_postgres

    settings = Settings()
    if not db and settings.postgres_url:  # MOOTHALL_DB names the new store already
        db = str(settings.home / "moothall.db")
    source = _require_sqlite(db, "Name the SQLite file with --db.")
    if not Settings(db=url).postgres_url:
        raise SetupError("Name the new store as postgresql://USER@HOST/DATABASE.")
    if running := address_file.read(source.store_path):
        raise SetupError(
            f"The hub at {running} is still running on {source.store_path}. Stop it first."
        )
    events = asyncio.run(copy_to_postgres(source, url))
    print(f"Moved {events:,} events. Start the hub with that URL as --db.")


def _require_sqlite(db: str | None, remedy: str) -> "Settings":
    """Return the settings of an existing SQLite store, or raise a SetupError."""
    settings = settings_for(db)
    if settings.postgres_url:
        raise SetupError(f"This store is PostgreSQL. {remedy}")
    if not settings.store_path.exists():
        raise no_store_error(settings)
    return settings
