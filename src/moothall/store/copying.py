"""Copies of a SQLite hub: into a folder, and into PostgreSQL. The original stays as it is."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from moothall.errors import SetupError, require_extra
from moothall.settings import Settings
from moothall.store.database import Database
from moothall.store.keys import FILE, load_signer

_TABLES = ("events", "artifacts", "rooms", "spending", "marks", "experience", "vectors")


def back_up(source: Settings, folder: Path) -> None:
    """The folder appears only once it is whole."""
    if folder.exists() and any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty. Name a new folder.")
    key = _key_of(source)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "backup")).mkdir(mode=0o700)
        shutil.copy(key, draft)
        with closing(Database(source.store)) as database:
            database.copy_to(draft / "moothall.db")
        draft.replace(folder)


async def move(source: Settings, url: str) -> int:
    """In one transaction. Rows go as they are, so hashes, cursors and encryption all hold."""
    require_extra("postgres", "asyncpg")
    from moothall.store.postgres import Postgres

    seed, target = (
        load_signer(_key_of(source).parent).seed,
        await Postgres.open(url, source.passphrase),
    )
    try:
        with closing(Database(source.store)) as database, database.transaction() as old:
            async with target.exclusively() as new:
                if await new.fetchval("SELECT 1 FROM events LIMIT 1"):
                    raise SetupError(f"{target.name} holds a hub already. Name an empty database.")
                for table in _TABLES:
                    await _copy(table, old.execute(f"SELECT * FROM {table}"), new)
                await new.execute(
                    "INSERT INTO heads SELECT room, 1, max(seq) FROM events GROUP BY room"
                )
                own = (*database.keyring(), database.cipher.seal(seed))
                await new.execute(
                    "UPDATE hub SET key = $1, salt = $2, wrapped = $3, seed = $4", *own
                )
                return int(await new.fetchval("SELECT count(*) FROM events"))
    finally:
        await target.close()


async def _copy(table: str, rows: Any, new: Any) -> None:
    columns = [column[0] for column in rows.description]
    await new.copy_records_to_table(table, records=rows, columns=columns, timeout=86_400)
    if "number" in columns:
        sequence = f"pg_get_serial_sequence('{table}', 'number')"
        await new.execute(f"SELECT setval({sequence}, max(number)) FROM {table}")


def _key_of(source: Settings) -> Path:
    if not (key := source.home / FILE).exists():
        raise SetupError(f"The hub's signing key is not at {key}. Set MOOTHALL_HOME to its folder.")
    return key
