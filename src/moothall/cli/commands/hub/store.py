"""`backup`, `move` and `rekey`. They work on the store itself, on the hub's machine."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import Db, settings_for
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.config.environment import Settings

_NEW_KEY = "MOOTHALL_NEW_ENCRYPTION_KEY"


def backup(folder: Annotated[Path, typer.Argument(metavar="DIR")], db: Db = None) -> None:
    """Copy a SQLite hub as of one moment, while it runs. The copy can be a MOOTHALL_HOME."""
    from moothall.store.backup import back_up

    back_up(_sqlite(db, "Use pg_dump."), folder)
    print(f"{folder} holds the store and its signing key. Keep it private.")


def move(url: Annotated[str, typer.Argument(metavar="URL")], db: Db = None) -> None:
    """Copy a SQLite hub, with its signing key, into an empty PostgreSQL. Stop the hub first."""
    import asyncio

    from moothall.config.environment import Settings
    from moothall.server import address_file
    from moothall.store.backup import copy_to_postgres

    if not db and (settings := Settings()).postgres_url:  # MOOTHALL_DB names the new store already
        db = str(settings.home / "moothall.db")
    source = _sqlite(db, "Name the SQLite file with --db.")
    if not Settings(db=url).postgres_url:
        raise SetupError("Name the new store as postgresql://USER@HOST/DATABASE.")
    if running := address_file.read(source.store_path):
        raise SetupError(
            f"The hub at {running} is still running on {source.store_path}. Stop it first."
        )
    events = asyncio.run(copy_to_postgres(source, url))
    print(f"Moved {events:,} events. Start the hub with that URL as --db.")


def rekey(
    decrypt: Annotated[bool, typer.Option("--decrypt", help="Leave it unencrypted.")] = False,
    db: Db = None,
) -> None:
    """Encrypt this machine's data anew, under MOOTHALL_NEW_ENCRYPTION_KEY. Stop the hub first."""
    import asyncio
    from collections.abc import Callable
    from contextlib import closing
    from functools import partial

    from moothall.config.environment import without_password
    from moothall.memory import store
    from moothall.memory.knowledge import cache
    from moothall.store.encryption import WrongKey
    from moothall.store.engine import open_engine
    from moothall.store.local import recording
    from moothall.store.migrations import HUB_FORMAT, DatabaseFormat
    from moothall.store.sqlite.database import Database

    settings, new = settings_for(db), os.environ.get(_NEW_KEY) or None
    if decrypt == bool(new):
        raise SetupError(f"Either set {_NEW_KEY} to the new passphrase, or pass --decrypt.")

    def of_file(path: Path, format_: DatabaseFormat, old: str | None) -> None:
        with closing(Database(path, format_, old)) as database:
            database.rekey(new)

    async def of_server(old: str | None) -> None:
        async with open_engine(settings, old) as engine:
            await engine.rekey(new)

    files = {settings.store_path: HUB_FORMAT}
    files |= {settings.home / each.FILE: each.FORMAT for each in (store, cache, recording)}
    stores: dict[object, Callable[[str | None], None]]
    stores = {path: partial(of_file, path, files[path]) for path in filter(Path.exists, files)}
    if settings.postgres_url:
        stores[without_password(settings.postgres_url)] = lambda old: asyncio.run(of_server(old))
    elif not stores or (settings.db and settings.store_path not in stores):
        raise _no_store(settings)
    for name, rekey_with in stores.items():
        try:
            rekey_with(None)
        except WrongKey as refusal:
            try:
                rekey_with(new)  # an earlier run got this far
            except WrongKey:
                raise refusal from None
        print(f"{name} is {'encrypted' if new else 'decrypted'}.")
    print(
        f"Now {'set' if new else 'unset'} MOOTHALL_ENCRYPTION_KEY{' to the new one' * bool(new)}."
    )


def _sqlite(db: str | None, otherwise: str) -> "Settings":
    if (settings := settings_for(db)).postgres_url:
        raise SetupError(f"This store is PostgreSQL. {otherwise}")
    if not settings.store_path.exists():
        raise _no_store(settings)
    return settings


def _no_store(settings: "Settings") -> SetupError:
    return SetupError(f"There is no store at {settings.store_path}. Check --db and MOOTHALL_HOME.")
