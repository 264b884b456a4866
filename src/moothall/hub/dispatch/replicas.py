"""What replicas tell each other that no log holds: presence, heartbeats and streamed text.

All of it may be lost. A lease that seems to have lapsed is then offered again, under a new fence.
"""

import asyncio
import base64
import itertools
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from moothall.errors import StoreError
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.protocol.link.notices import Delta
from moothall.store.encryption import WrongKey
from moothall.store.postgres.setup import REPLICA_IS_ALIVE

if TYPE_CHECKING:
    from moothall.store.postgres.engine import PostgresEngine

_STREAM_SECONDS = 0.1
_MOST_STREAMED = 900
"""Characters in one notification, which leaves room for their escapes and their sealing."""
_SICK_SECONDS = 5
_EXCHANGE = f"""WITH
    own AS (
        INSERT INTO replicas VALUES (?, now(), ?)
        ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, report = excluded.report
    ),
    gone AS (DELETE FROM replicas WHERE id != ? AND seen < now() - interval '1 day')
    SELECT report, extract(epoch FROM now() - seen)::float8 FROM replicas
    WHERE id != ? AND {REPLICA_IS_ALIVE}"""


class Replicas:
    def __init__(
        self, store: "PostgresEngine", dispatcher: Dispatcher, pass_on: Callable[[Delta], None]
    ) -> None:
        self._store, self._dispatcher, self._pass_on = store, dispatcher, pass_on
        self._unsent: dict[tuple[str, str], str] = {}
        self._alone, self._told = True, itertools.count()
        self._exchanged = time.monotonic()
        store.on_broadcast = self._hear

    @property
    def in_touch(self) -> bool:
        """An exchange is a write, so a store that is frozen or read-only fails this too."""
        return time.monotonic() - self._exchanged < _SICK_SECONDS

    def stream(self, delta: Delta) -> None:
        if not self._alone:
            key = delta.room, delta.actor
            self._unsent[key] = self._unsent.get(key, "") + delta.text

    async def keep_in_touch(self) -> NoReturn:
        pause = min(1, (self._dispatcher.lease_seconds or 4) / 4)
        while True:
            try:
                async with asyncio.timeout(2 * pause):
                    await self._exchange()
            except WrongKey:
                raise
            except (StoreError, TimeoutError):
                self._dispatcher.reset_heartbeats()
            await asyncio.sleep(pause)

    async def keep_streaming(self) -> NoReturn:
        while True:
            await asyncio.sleep(_STREAM_SECONDS)
            unsent, self._unsent = self._unsent, {}
            # PostgreSQL drops a notification that repeats another, so each has a number.
            pieces = [
                [next(self._told), *key, text[start : start + _MOST_STREAMED]]
                for key, text in unsent.items()
                for start in range(0, len(text), _MOST_STREAMED)
            ]
            if pieces:
                plain = (json.dumps(piece, ensure_ascii=False).encode() for piece in pieces)
                sealed = map(self._store.cipher.seal, plain)
                with suppress(StoreError):
                    await self._store.broadcast(
                        [base64.b64encode(each).decode() for each in sealed]
                    )

    async def _exchange(self) -> None:
        dispatcher, own = self._dispatcher, self._store.id
        report = json.dumps([dispatcher.addresses, dispatcher.renewals()]).encode()
        others, online = await self._store.query(_EXCHANGE, own, report, own, own), set[str]()
        for theirs, age in others:
            addresses, renewals = json.loads(theirs)
            online.update(addresses)
            for room, work, fence, ago in renewals:
                dispatcher.note_heartbeat(room, work, fence, ago + age)
        dispatcher.served_elsewhere, self._alone = online, not others
        await self._store.require_same_key()
        self._exchanged = time.monotonic()

    def _hear(self, message: str) -> None:
        with suppress(ValueError):
            _, room, actor, text = json.loads(self._store.cipher.unseal(base64.b64decode(message)))
            self._pass_on(Delta(room=room, actor=actor, text=text))
