"""Encrypt a store's content at rest.

The content is encrypted with a random key, which the store holds wrapped under the passphrase.
Either all of a store's content is encrypted, or none is. Each key has a random number, by which a
process with an old key notices the change and writes nothing.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar, cast

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead

from moothall.errors import StoreError

Columns = Mapping[str, Sequence[str]]
"""The columns that hold users' content, by table."""
Content = TypeVar("Content", bound=str | bytes | None)


class WrongKey(StoreError):
    """The passphrase is missing or wrong, or the store's key has changed since it was opened."""


@dataclass(frozen=True)
class Cipher:
    """Encrypts and decrypts content with a store's key. Without a key, it changes nothing."""

    number: int = 0
    box: Aead | None = None

    def encrypt(self, value: Content) -> Content:
        """Encrypt text or bytes. With a key, the result is always bytes."""
        if self.box is None or value is None:
            return value
        # The tag lets `decrypt` give back the type that went in.
        tagged = b"t" + value.encode() if isinstance(value, str) else b"b" + value
        return cast(Content, bytes(self.box.encrypt(tagged)))

    def decrypt(self, stored: Content) -> Content:
        """Decrypt a value. Raise ValueError if it is damaged, or was encrypted with another key."""
        if self.box is None or stored is None:
            return stored
        try:
            tagged = self.box.decrypt(stored if isinstance(stored, bytes) else b"")
        except CryptoError:
            raise ValueError("it cannot be decrypted") from None
        return cast(Content, tagged[1:].decode() if tagged.startswith(b"t") else tagged[1:])


class Keyring(NamedTuple):
    """A store's key, wrapped under its passphrase. Its number is 0 if there is no key."""

    number: int = 0
    salt: bytes = b""
    wrapped: bytes = b""

    def unlock(self, store: object, passphrase: str | None) -> Cipher:
        """Return the store's cipher. Raise WrongKey unless the passphrase fits."""
        if not self.number:
            return Cipher()
        if not passphrase:
            raise WrongKey(f"{store} is encrypted. Set MOOTHALL_ENCRYPTION_KEY to its passphrase.")
        try:
            return Cipher(
                self.number, Aead(_passphrase_box(passphrase, self.salt).decrypt(self.wrapped))
            )
        except CryptoError:
            raise WrongKey(
                f"MOOTHALL_ENCRYPTION_KEY is not the passphrase of {store}. Set the right one; "
                "nothing was changed."
            ) from None


def new_key(passphrase: str | None) -> tuple[Cipher, Keyring]:
    """Return a new key and its wrapped form, or no key if there is no passphrase."""
    if not passphrase:
        return Cipher(), Keyring()
    key = secrets.token_bytes(Aead.KEY_SIZE)
    salt = secrets.token_bytes(argon2id.SALTBYTES)
    number = 1 + secrets.randbelow(2**31 - 1)  # it must fit SQLite's `application_id`
    wrapped = _passphrase_box(passphrase, salt).encrypt(key)
    return Cipher(number, Aead(key)), Keyring(number, salt, bytes(wrapped))


def reencrypt(old: Cipher, new: Cipher, stored: Content) -> Content:
    """Return a stored value under the new key."""
    try:
        return new.encrypt(old.decrypt(stored))
    except ValueError:  # it stays as damaged as it is
        return stored


def key_changed_error(store: object) -> WrongKey:
    return WrongKey(
        f"The key of {store} has changed. Start this process again, with the new "
        "MOOTHALL_ENCRYPTION_KEY."
    )


@cache
def _passphrase_box(passphrase: str, salt: bytes) -> Aead:
    secret = passphrase.encode(errors="surrogateescape")
    return Aead(argon2id.kdf(Aead.KEY_SIZE, secret, salt, opslimit=3, memlimit=64 * 2**20))
