"""A PostgreSQL store's format and keys. All of this runs while nothing else is written."""

import secrets
from typing import Any

from moothall.protocol.signing import Signer
from moothall.store import sealing
from moothall.store.migrations import CONTENT, MIGRATIONS, too_new
from moothall.store.sealing import Cipher, Keyring

TAKE_TURN = "pg_advisory_xact_lock(hashtext(current_schema() || ' moothall'))"
_AT_ONCE = 200

_OWN_TABLES = [
    # `key` is unique so that an append, which shares the row, sees a change of it.
    """CREATE TABLE hub (
        format integer NOT NULL, key bigint NOT NULL UNIQUE, salt bytea, wrapped bytea, seed bytea
    )""",
    "INSERT INTO hub VALUES (0, 0)",
    "CREATE TABLE heads (room text PRIMARY KEY, first bigint NOT NULL, last bigint NOT NULL)",
    "CREATE UNLOGGED TABLE replicas (id text PRIMARY KEY, seen timestamptz, report bytea)",
]


async def keep_durable(db: Any) -> None:
    if await db.fetchval("SHOW synchronous_commit") == "off":
        await db.execute("SET synchronous_commit = on")


async def migrate(db: Any, name: str) -> None:
    ours = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'hub'"
    for statement in () if await db.fetchval(ours) else _OWN_TABLES:
        await db.execute(statement)
    if (version := await db.fetchval("SELECT format FROM hub")) > len(MIGRATIONS):
        raise too_new(name, version, len(MIGRATIONS))
    for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
        for statement in (*statements, f"UPDATE hub SET format = {number}"):
            await db.execute(statement, timeout=3600)


async def unlock(db: Any, name: str, passphrase: str | None) -> Cipher:
    keyring = Keyring(*await db.fetchrow("SELECT key, salt, wrapped FROM hub"))
    return keyring.unlock(name, passphrase)


async def signer(db: Any, cipher: Cipher) -> Signer:
    """The first replica makes the key."""
    await db.execute(
        "UPDATE hub SET seed = $1 WHERE seed IS NULL", cipher.seal(secrets.token_bytes(32))
    )
    return Signer(cipher.open(await db.fetchval("SELECT seed FROM hub")))


async def reseal(db: Any, old: Cipher, passphrase: str | None) -> Cipher:
    new, keyring = sealing.new_key(passphrase)
    for table, [column] in {**CONTENT, "hub": ["seed"]}.items():
        rows = await db.cursor(f"SELECT ctid, {column} FROM {table}")
        while some := await rows.fetch(_AT_ONCE):
            changed = [(place, sealing.resealed(old, new, stored)) for place, stored in some]
            await db.executemany(f"UPDATE {table} SET {column} = $2 WHERE ctid = $1", changed)
    await db.execute("UPDATE hub SET key = $1, salt = $2, wrapped = $3", *keyring)
    return new
