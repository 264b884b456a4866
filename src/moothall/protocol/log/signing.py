"""Sign and verify JSON statements with Ed25519. Keys and signatures are written in hex."""

from nacl.exceptions import CryptoError
from nacl.signing import SigningKey, VerifyKey

from moothall.protocol.values import JsonObject, canonical_json


class Signer:
    """A hub's signing key, made from a seed of 32 bytes."""

    def __init__(self, seed: bytes) -> None:
        self._key = SigningKey(seed)
        self.public_key = bytes(self._key.verify_key).hex()

    @property
    def seed(self) -> bytes:
        return bytes(self._key)

    def sign(self, statement: JsonObject) -> JsonObject:
        """Return the statement with `key` and `signature` added. The signature covers the rest."""
        keyed = {**statement, "key": self.public_key}
        return {**keyed, "signature": self._key.sign(canonical_json(keyed)).signature.hex()}


def has_valid_signature(statement: JsonObject) -> bool:
    """Whether the statement's own key signed it. The caller decides whether to trust that key."""
    signed = {name: value for name, value in statement.items() if name != "signature"}
    try:
        key = VerifyKey(bytes.fromhex(str(statement.get("key"))))
        key.verify(canonical_json(signed), bytes.fromhex(str(statement.get("signature"))))
    except (CryptoError, ValueError):
        return False
    return True
