"""Encryption at rest.

A file's content is sealed with a random key of its own, which the file holds wrapped under the
passphrase. Either all of a file's content is sealed or none is. SQLite's `application_id` tells one
key from another, so that a process with an old key writes nothing.
"""

import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead

from moothall.errors import StoreError

Columns = Mapping[str, Sequence[str]]
"""Those that hold content, by table."""


class WrongKey(StoreError):
    pass


@dataclass(frozen=True)
class Cipher:
    number: int = 0
    box: Aead | None = None

    def seal(self, value: str | bytes | None) -> str | bytes | None:
        if self.box is None or value is None:
            return value
        tagged = b"t" + value.encode() if isinstance(value, str) else b"b" + value
        return bytes(self.box.encrypt(tagged))

    def open(self, stored: str | bytes | None) -> str | bytes | None:
        """Raises a ValueError if it is damaged, or was sealed with another key."""
        if self.box is None or stored is None:
            return stored
        try:
            tagged = self.box.decrypt(stored if isinstance(stored, bytes) else b"")
        except CryptoError:
            raise ValueError("it cannot be decrypted") from None
        return tagged[1:].decode() if tagged.startswith(b"t") else tagged[1:]


def key_number(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA application_id").fetchone()[0])


def unlock(db: sqlite3.Connection, path: Path, passphrase: str | None) -> Cipher:
    if not (number := key_number(db)):
        return Cipher()
    if not passphrase:
        raise WrongKey(f"{path} is encrypted. Set MOOTHALL_ENCRYPTION_KEY to its passphrase.")
    salt, wrapped = db.execute("SELECT salt, wrapped FROM keyring").fetchone()
    try:
        return Cipher(number, Aead(_wrapper(passphrase, salt).decrypt(wrapped)))
    except CryptoError:
        raise WrongKey(
            f"MOOTHALL_ENCRYPTION_KEY is not the passphrase of {path}. Set the right one; the file "
            "was not changed."
        ) from None


def reseal(db: sqlite3.Connection, columns: Columns, old: Cipher, passphrase: str | None) -> Cipher:
    """Under a new key, or none, in one transaction. Nothing is left of the old bytes."""
    key, salt = secrets.token_bytes(Aead.KEY_SIZE), secrets.token_bytes(argon2id.SALTBYTES)
    new = Cipher(1 + secrets.randbelow(2**31 - 1), Aead(key)) if passphrase else Cipher()

    def resealed(stored: str | bytes | None) -> str | bytes | None:
        try:
            return new.seal(old.open(stored))
        except ValueError:  # it stays as damaged as it is
            return stored

    db.create_function("resealed", 1, resealed)
    with db:
        db.execute("BEGIN IMMEDIATE")
        for table, names in columns.items():
            db.execute(f"UPDATE {table} SET {', '.join(f'{n} = resealed({n})' for n in names)}")
        db.execute("DROP TABLE IF EXISTS keyring")
        if passphrase:
            wrapped = bytes(_wrapper(passphrase, salt).encrypt(key))
            db.execute("CREATE TABLE keyring (salt BLOB NOT NULL, wrapped BLOB NOT NULL)")
            db.execute("INSERT INTO keyring VALUES (?, ?)", (salt, wrapped))
        db.execute(f"PRAGMA application_id = {new.number}")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return new


@cache
def _wrapper(passphrase: str, salt: bytes) -> Aead:
    secret = passphrase.encode(errors="surrogateescape")
    return Aead(argon2id.kdf(Aead.KEY_SIZE, secret, salt, opslimit=3, memlimit=64 * 2**20))
