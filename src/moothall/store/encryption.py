"""Encryption at rest.

A store's content is sealed with a random key of its own, which the store holds wrapped under the
passphrase. Either all of its content is sealed or none is. A key's number tells it from
another, so that a process with an old key writes nothing.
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
"""Those that hold content, by table."""
Content = TypeVar("Content", bound=str | bytes | None)


class WrongKey(StoreError):
    pass


@dataclass(frozen=True)
class Cipher:
    number: int = 0
    box: Aead | None = None

    def seal(self, value: Content) -> Content:
        """What is sealed is always bytes, whatever went in."""
        if self.box is None or value is None:
            return value
        tagged = b"t" + value.encode() if isinstance(value, str) else b"b" + value
        return cast(Content, bytes(self.box.encrypt(tagged)))

    def unseal(self, stored: Content) -> Content:
        """Raises a ValueError if it is damaged, or was sealed with another key."""
        if self.box is None or stored is None:
            return stored
        try:
            tagged = self.box.decrypt(stored if isinstance(stored, bytes) else b"")
        except CryptoError:
            raise ValueError("it cannot be decrypted") from None
        return cast(Content, tagged[1:].decode() if tagged.startswith(b"t") else tagged[1:])


class Keyring(NamedTuple):
    """What a store holds of its key. Its number is 0 if there is none."""

    number: int = 0
    salt: bytes = b""
    wrapped: bytes = b""

    def unlock(self, store: object, passphrase: str | None) -> Cipher:
        if not self.number:
            return Cipher()
        if not passphrase:
            raise WrongKey(f"{store} is encrypted. Set MOOTHALL_ENCRYPTION_KEY to its passphrase.")
        try:
            return Cipher(self.number, Aead(_wrapper(passphrase, self.salt).decrypt(self.wrapped)))
        except CryptoError:
            raise WrongKey(
                f"MOOTHALL_ENCRYPTION_KEY is not the passphrase of {store}. Set the right one; "
                "nothing was changed."
            ) from None


def new_key(passphrase: str | None) -> tuple[Cipher, Keyring]:
    if not passphrase:
        return Cipher(), Keyring()
    key, salt = secrets.token_bytes(Aead.KEY_SIZE), secrets.token_bytes(argon2id.SALTBYTES)
    number, wrapped = 1 + secrets.randbelow(2**31 - 1), _wrapper(passphrase, salt).encrypt(key)
    return Cipher(number, Aead(key)), Keyring(number, salt, bytes(wrapped))


def reseal(old: Cipher, new: Cipher, stored: Content) -> Content:
    try:
        return new.seal(old.unseal(stored))
    except ValueError:  # it stays as damaged as it is
        return stored


def key_changed_error(store: object) -> WrongKey:
    return WrongKey(
        f"The key of {store} has changed. Start this process again, with the new "
        "MOOTHALL_ENCRYPTION_KEY."
    )


@cache
def _wrapper(passphrase: str, salt: bytes) -> Aead:
    secret = passphrase.encode(errors="surrogateescape")
    return Aead(argon2id.kdf(Aead.KEY_SIZE, secret, salt, opslimit=3, memlimit=64 * 2**20))
