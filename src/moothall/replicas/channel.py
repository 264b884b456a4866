"""Carry messages between two replicas, encrypted, over a WebSocket.

The keys are derived from the hub's signing key, which only those who can open its store have, and
from a random challenge of each side. So a replica needs no token and no certificate, and recorded
traffic cannot be played again.
"""

import asyncio
import itertools
import secrets
from collections.abc import Awaitable, Callable
from hashlib import blake2b
from typing import NamedTuple, NoReturn, get_args

import msgpack
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from moothall.protocol.link.frames import Encoded, encode
from moothall.protocol.values import Value
from moothall.replicas.messages import End, Send, ToBackend, ToGateway
from moothall.threads import gather_or_cancel

HANDSHAKE_SECONDS = 5
_TYPES = {kind.__name__: kind for kind in get_args(ToBackend | ToGateway)}


class Stranger(ConnectionError):
    """The other side is not the replica that it was taken for."""

    def __init__(self) -> None:
        super().__init__("something other than that replica answers there")


class Socket(NamedTuple):
    """Either end of a WebSocket."""

    send: Callable[[bytes], Awaitable[None]]
    receive: Callable[[], Awaitable[bytes]]
    frame_bytes: int
    """How much to put in a frame at most. A longer message is split."""


async def run_channel(
    socket: Socket, secret: bytes, own_name: str, other_name: str, open_end: Callable[[Send], End]
) -> None:
    """Prove who is at each end, and then carry messages until the socket raises an error."""
    async with asyncio.timeout(HANDSHAKE_SECONDS):
        outgoing, incoming = await _shake_hands(socket, secret, own_name, other_name)
    writer = _Writer(socket, outgoing)
    end = open_end(writer.send)
    try:
        await gather_or_cancel([writer.run(), _read(socket, incoming, end)])
    finally:
        end.close()


class _Cipher:
    """One direction of a channel. Its nonces count the frames, so none can be dropped or moved."""

    def __init__(self, secret: bytes, context: bytes) -> None:
        key = blake2b(context, key=secret, person=b"replicas", digest_size=SecretBox.KEY_SIZE)
        self._box = SecretBox(key.digest())
        self._nonces = (number.to_bytes(SecretBox.NONCE_SIZE) for number in itertools.count())

    def encrypt(self, plain: bytes) -> bytes:
        return self._box.encrypt(plain, next(self._nonces)).ciphertext

    def decrypt(self, frame: bytes) -> bytes:
        try:
            return self._box.decrypt(frame, next(self._nonces))
        except CryptoError:
            raise Stranger from None


async def _shake_hands(
    socket: Socket, secret: bytes, own_name: str, other_name: str
) -> tuple[_Cipher, _Cipher]:
    challenge = secrets.token_bytes(32)
    await socket.send(challenge)
    own = [own_name, challenge]
    other = [other_name, await socket.receive()]
    outgoing = _Cipher(secret, msgpack.packb([own, other]))
    incoming = _Cipher(secret, msgpack.packb([other, own]))
    await socket.send(outgoing.encrypt(b""))
    incoming.decrypt(await socket.receive())
    return outgoing, incoming


class _Writer:
    """Sends all that has been queued since the last frame, which costs far more than a message."""

    def __init__(self, socket: Socket, cipher: _Cipher) -> None:
        self._socket = socket
        self._cipher = cipher
        self._packer = msgpack.Packer(default=_as_json)
        self._unsent: list[bytes] = []
        self._has_unsent = asyncio.Event()

    def send(self, message: ToBackend | ToGateway) -> None:
        self._unsent.append(self._packer.pack((type(message).__name__, *message)))
        self._has_unsent.set()

    async def run(self) -> NoReturn:
        size = self._socket.frame_bytes
        while True:
            await self._has_unsent.wait()
            self._has_unsent.clear()
            unsent = b"".join(self._unsent)
            self._unsent.clear()
            for start in range(0, len(unsent), size):
                await self._socket.send(self._cipher.encrypt(unsent[start : start + size]))


async def _read(socket: Socket, cipher: _Cipher, end: End) -> NoReturn:
    unpacker = msgpack.Unpacker(use_list=False, ext_hook=_as_encoded, max_buffer_size=0)
    while True:
        unpacker.feed(cipher.decrypt(await socket.receive()))
        for name, *fields in unpacker:
            end.receive(_TYPES[name](*fields))


def _as_json(value: Value) -> msgpack.ExtType:
    return msgpack.ExtType(0, encode(value))


def _as_encoded(_: int, json: bytes) -> Encoded:
    """Leave a request or a notice unparsed, since most are only passed on."""
    return Encoded(json)
