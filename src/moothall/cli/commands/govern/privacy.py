"""`erase` and `rekey`: destroy a room's content, and change how stored data is encrypted."""

import os
from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import (
    Db,
    Hub,
    Room,
    no_store_error,
    settings_for,
)
from moothall.cli.display import output
from moothall.errors import SetupError

_NEW_KEY_VARIABLE = "MOOTHALL_NEW_ENCRYPTION_KEY"


def erase(room: Room, hub: Hub = None) -> None:
    """Destroy the content of a room that has ended, for good.

    Its follow-ups, and the copies of it in other rooms, are erased too.
    """
    import asyncio

    from moothall.client.address import HubAddress
    from moothall.config.environment import Settings
    from moothall.errors import ErasureBlocked
    from moothall.memory.erasure import ErasureSync
    from moothall.protocol.requests import Erase, Erasure
    from moothall.teams.run.connect import connect

    async def erase_everywhere() -> Erasure:
        has_explained = False
        async with connect(HubAddress.find(hub)) as client:
            while True:
                try:
                    erasure = await client.hub.request(Erase(room=room))
                    await ErasureSync.for_client(client, Settings()).catch_up()
                    return erasure
                except ErasureBlocked as delay:  # a reader still holds the old bytes in a file
                    if not has_explained:
                        typer.echo(f"This waits. {delay}", err=True)
                    has_explained = True
                    await asyncio.sleep(0.5)

    follow_ups = asyncio.run(erase_everywhere()).follow_ups
    print(f"Room {room} is erased.")
    for follow_up in follow_ups:
        print(output.sanitize(f"So is room {follow_up}, which followed up on it."))


def rekey(
    decrypt: Annotated[bool, typer.Option("--decrypt", help="Leave the data unencrypted.")] = False,
    db: Db = None,
) -> None:
    """Encrypt this machine's data under a new passphrase.

    Put the passphrase in MOOTHALL_NEW_ENCRYPTION_KEY, and stop the hub first.
    """
    import asyncio
    from collections.abc import Callable
    from contextlib import closing
    from functools import partial

    from moothall.config.environment import without_password
    from moothall.memory import store
    from moothall.memory.knowledge import cache
    from moothall.store.connect import open_engine
    from moothall.store.encryption import WrongKey
    from moothall.store.local import recording
    from moothall.store.migrations import HUB_FORMAT, DatabaseFormat
    from moothall.store.sqlite.database import Database

    settings = settings_for(db)
    new = os.environ.get(_NEW_KEY_VARIABLE) or None
    if decrypt == bool(new):
        raise SetupError(
            f"Either set {_NEW_KEY_VARIABLE} to the new passphrase, or pass --decrypt."
        )

    def rekey_file(path: Path, format_: DatabaseFormat, old: str | None) -> None:
        with closing(Database(path, format_, old)) as database:
            database.rekey(new)

    async def rekey_postgres(old: str | None) -> None:
        async with open_engine(settings, old) as engine:
            await engine.rekey(new)

    files = {settings.store_path: HUB_FORMAT}
    files |= {settings.home / each.FILE: each.FORMAT for each in (store, cache, recording)}
    # Each takes the old passphrase, or None for the one in the settings.
    stores: dict[object, Callable[[str | None], None]]
    stores = {path: partial(rekey_file, path, files[path]) for path in filter(Path.exists, files)}
    if settings.postgres_url:
        stores[without_password(settings.postgres_url)] = lambda old: asyncio.run(
            rekey_postgres(old)
        )
    elif not stores or (settings.db and settings.store_path not in stores):
        raise no_store_error(settings)
    for name, rekey_with in stores.items():
        try:
            rekey_with(None)
        except WrongKey as refusal:
            try:
                rekey_with(new)  # an earlier run got this far
            except WrongKey:
                raise refusal from None
        print(f"{name} is {'encrypted' if new else 'decrypted'}.")
    if new:
        print("Now set MOOTHALL_ENCRYPTION_KEY to the new one.")
    else:
        print("Now unset MOOTHALL_ENCRYPTION_KEY.")
