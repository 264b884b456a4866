"""Create, migrate and encrypt a PostgreSQL store.

Whatever changes the format or the key runs in `PostgresEngine.exclusive_transaction`.
"""

import secrets
from typing import Any

from moothall.errors import StoreError
from moothall.protocol.log.signing import Signer
from moothall.store import encryption
from moothall.store.encryption import Cipher, Keyring
from moothall.store.migrations import ENCRYPTED_COLUMNS, MIGRATIONS, too_new_error

REPLICA_TIMEOUT_SECONDS = 5
REPLICA_IS_ALIVE = f"seen > now() - interval '{REPLICA_TIMEOUT_SECONDS} seconds'"
_BATCH_SIZE = 200
_HAS_HUB_TABLE = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'hub'"
_SELECT_FORMAT = "SELECT format FROM hub"

_OWN_TABLES = [
    # `format` and `key` are unique so that a write's share lock on the row sees them change.
    """CREATE TABLE hub (
        format integer NOT NULL UNIQUE, key bigint NOT NULL UNIQUE,
        salt bytea, wrapped bytea, seed bytea
    )""",
    "CREATE TABLE heads (room text PRIMARY KEY, first bigint NOT NULL, last bigint NOT NULL)",
    "CREATE UNLOGGED TABLE replicas (id text PRIMARY KEY, seen timestamptz, report bytea)",
]


async def ensure_synchronous_commit(db: Any) -> None:
    """Make this connection's commits durable, whatever the server's default is."""
    if await db.fetchval("SHOW synchronous_commit") == "off":
        await db.execute("SET synchronous_commit = on")


async def block_appends(db: Any) -> None:
    """Keep out every append, and every other caller of this, until the transaction ends."""
    setup_lock = "pg_advisory_xact_lock(hashtext(current_schema() || ' moothall'))"
    await db.execute(f"SELECT {setup_lock}", timeout=3600)
    if await db.fetchval(_HAS_HUB_TABLE):
        await db.execute("LOCK TABLE heads IN EXCLUSIVE MODE", timeout=3600)


async def is_current(db: Any) -> bool:
    """Whether the store exists and needs no migration."""
    return bool(
        await db.fetchval(_HAS_HUB_TABLE) and await db.fetchval(_SELECT_FORMAT) == len(MIGRATIONS)
    )


async def migrate(db: Any, name: str) -> None:
    """Bring the store up to this release's format. The first replica also makes the signing key."""
    encoding = await db.fetchval("SHOW server_encoding")
    if encoding != "UTF8":
        raise StoreError(f"{name} is in {encoding}. Create the database with ENCODING 'UTF8'.")
    if not await db.fetchval(_HAS_HUB_TABLE):
        for statement in _OWN_TABLES:
            await db.execute(statement)
        await db.execute("INSERT INTO hub VALUES (0, 0, NULL, NULL, $1)", secrets.token_bytes(32))
    version = await db.fetchval(_SELECT_FORMAT)
    if version > len(MIGRATIONS):
        raise too_new_error(name, version, len(MIGRATIONS))
    for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
        for statement in (*statements, f"UPDATE hub SET format = {number}"):
            await db.execute(statement, timeout=3600)


async def unlock(db: Any, name: str, passphrase: str | None) -> tuple[Cipher, Signer]:
    """Return the store's cipher and the hub's signer. Raise WrongKey unless the passphrase fits."""
    seed, *keyring = await db.fetchrow("SELECT seed, key, salt, wrapped FROM hub")
    cipher = Keyring(*keyring).unlock(name, passphrase)
    return cipher, Signer(cipher.decrypt(seed))


async def require_no_replica(db: Any, name: str) -> None:
    """Refuse to encrypt a store that is being served, which would lock its replicas out."""
    if await db.fetchval(f"SELECT 1 FROM replicas WHERE {REPLICA_IS_ALIVE}"):
        raise StoreError(
            f"{name} is being served unencrypted. Unset MOOTHALL_ENCRYPTION_KEY, or stop every "
            "replica and then encrypt it."
        )


async def reencrypt(db: Any, old: Cipher, passphrase: str | None) -> Cipher:
    """Put all content under a new key, or none, and return the new cipher."""
    new, keyring = encryption.new_key(passphrase)
    # First, so that nothing more is written under the old key.
    await db.execute("UPDATE hub SET key = $1, salt = $2, wrapped = $3", *keyring)
    encrypted = [
        (table, column) for table, columns in ENCRYPTED_COLUMNS.items() for column in columns
    ]
    for table, column in (*encrypted, ("hub", "seed")):
        rows = await db.cursor(f"SELECT ctid, {column} FROM {table} WHERE {column} IS NOT NULL")
        while batch := await rows.fetch(_BATCH_SIZE):
            changed = [(place, encryption.reencrypt(old, new, stored)) for place, stored in batch]
            await db.executemany(f"UPDATE {table} SET {column} = $2 WHERE ctid = $1", changed)
    return new
