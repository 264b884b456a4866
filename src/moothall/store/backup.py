"""Copy a SQLite hub into a backup folder, or into PostgreSQL. The original stays as it is."""

import json
import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from moothall.config.environment import Settings
from moothall.errors import SetupError, require_extra
from moothall.store.key_files import SIGNING_KEY_FILE, load_signer
from moothall.store.sqlite.database import Database

_TABLES = (
    *("events", "artifacts", "originals"),
    *("rooms", "spending", "marks", "experience", "vectors", "storage"),
    *("goals", "erasures", "copies"),
)


def back_up(source: Settings, folder: Path) -> None:
    """Copy the store and its signing key. The store appears in the folder only once it is whole."""
    if folder.exists() and any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty. Name a new folder.")
    with closing(Database(source.store_path, encrypt=False)) as database:
        key = _find_signing_key(database, source.home)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            copy = Path(scratch, "moothall.db")
            database.copy_to(copy)
            shutil.copy(key, folder)
            copy.replace(folder / copy.name)


async def copy_to_postgres(source: Settings, url: str) -> int:
    """Copy the hub into an empty database in one transaction, and return its number of events.

    Rows go as they are, so hashes, cursors and encryption all hold.
    """
    require_extra("postgres", "asyncpg")
    from moothall.store.postgres.engine import PostgresEngine

    with closing(Database(source.store_path, encrypt=False)) as database:
        seed = load_signer(_find_signing_key(database, source.home).parent).seed
        target = await PostgresEngine.open(url, source.passphrase)
        try:
            async with target.exclusive_transaction() as new:
                if await new.fetchval("SELECT 1 FROM events LIMIT 1"):
                    raise SetupError(f"{target.name} holds a hub already. Name an empty database.")
                return await _copy_store(new, database, seed)
        finally:
            await target.close()


async def _copy_store(new: Any, database: Database, seed: bytes) -> int:
    with database.transaction() as old:
        for table in _TABLES:
            await _copy_table(table, old.execute(f"SELECT * FROM {table}"), new)
    await new.execute("INSERT INTO heads SELECT room, 1, max(seq) FROM events GROUP BY room")
    keys = (*database.keyring(), database.cipher.encrypt(seed))
    await new.execute("UPDATE hub SET key = $1, salt = $2, wrapped = $3, seed = $4", *keys)
    return int(await new.fetchval("SELECT count(*) FROM events"))


async def _copy_table(table: str, rows: Any, new: Any) -> None:
    columns = [column[0] for column in rows.description]
    await new.copy_records_to_table(table, records=rows, columns=columns, timeout=86_400)
    if "number" in columns:
        sequence = f"pg_get_serial_sequence('{table}', 'number')"
        await new.execute(f"SELECT setval({sequence}, max(number)) FROM {table}")


def _find_signing_key(database: Database, home: Path) -> Path:
    """Return the path of the store's signing key. Another hub's key is refused.

    With that, nobody would trust the receipts that the copy signs.
    """
    key = home / SIGNING_KEY_FILE
    if key.exists():
        endings = "kind = 'ended' AND body IS NOT NULL ORDER BY number DESC LIMIT 100"
        signers = set()
        for [stored] in database.query(f"SELECT body FROM events WHERE {endings}"):
            with suppress(ValueError, TypeError, KeyError):  # it is damaged, or has no receipt
                signers.add(json.loads(database.cipher.decrypt(stored))["receipt"]["key"])
        if not signers or load_signer(home).public_key in signers:
            return key
    raise SetupError(f"The hub's signing key is not at {key}. Set MOOTHALL_HOME to its folder.")
