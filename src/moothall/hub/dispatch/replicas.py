"""Share between replicas what no log holds: who is online, heartbeats and streamed text.

All of it may be lost. A lease that then seems to have lapsed is offered again, under a new fence.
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
_MAX_STREAMED_CHARACTERS = 900
"""In one notification, which leaves room for their escapes and their encryption."""
_UNHEALTHY_SECONDS = 5
_EXCHANGE_REPORTS = f"""WITH
    own AS (
        INSERT INTO replicas VALUES (?, now(), ?)
        ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, report = excluded.report
    ),
    gone AS (DELETE FROM replicas WHERE id != ? AND seen < now() - interval '1 day')
    SELECT report, extract(epoch FROM now() - seen)::float8 FROM replicas
    WHERE id != ? AND {REPLICA_IS_ALIVE}"""


class Replicas:
    """This replica's contact with the others, through a table and PostgreSQL's notifications."""

    def __init__(
        self, store: "PostgresEngine", dispatcher: Dispatcher, on_delta: Callable[[Delta], None]
    ) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._on_delta = on_delta
        self._unsent_text: dict[tuple[str, str], str] = {}
        """By room and actor."""
        self._is_alone = True
        self._serial_numbers = itertools.count()
        self._last_exchange = time.monotonic()
        store.on_broadcast = self._receive_text

    @property
    def is_healthy(self) -> bool:
        """Whether reports were exchanged lately. A frozen or read-only store fails this too."""
        return time.monotonic() - self._last_exchange < _UNHEALTHY_SECONDS

    def stream(self, delta: Delta) -> None:
        """Queue streamed text for the watches on other replicas."""
        if not self._is_alone:
            key = (delta.room, delta.actor)
            self._unsent_text[key] = self._unsent_text.get(key, "") + delta.text

    async def run_exchanges(self) -> NoReturn:
        """Exchange reports four times in a lease, and at least once a second."""
        pause = min(1, (self._dispatcher.lease_seconds or 4) / 4)
        while True:
            try:
                async with asyncio.timeout(2 * pause):
                    await self._exchange_reports()
            except WrongKey:
                raise
            except (StoreError, TimeoutError):
                self._dispatcher.timeouts.restart_all()
            await asyncio.sleep(pause)

    async def run_streaming(self) -> NoReturn:
        """Broadcast the queued text in batches."""
        while True:
            await asyncio.sleep(_STREAM_SECONDS)
            notifications = [
                self._encode_text(room, actor, text[start : start + _MAX_STREAMED_CHARACTERS])
                for (room, actor), text in self._unsent_text.items()
                for start in range(0, len(text), _MAX_STREAMED_CHARACTERS)
            ]
            self._unsent_text.clear()
            if notifications:
                with suppress(StoreError):
                    await self._store.broadcast(notifications)

    async def _exchange_reports(self) -> None:
        workers = self._dispatcher.workers
        timeouts = self._dispatcher.timeouts
        own_id = self._store.id
        own_report = json.dumps([workers.addresses, timeouts.renewals()]).encode()
        others = await self._store.query(_EXCHANGE_REPORTS, own_id, own_report, own_id, own_id)

        online = set[str]()
        for report, report_age in others:
            addresses, renewals = json.loads(report)
            online.update(addresses)
            for room, work, fence, age in renewals:
                timeouts.note_renewal(room, work, fence, age + report_age)
        workers.served_elsewhere = online
        self._is_alone = not others
        await self._store.require_same_key()
        self._last_exchange = time.monotonic()

    def _encode_text(self, room: str, actor: str, text: str) -> str:
        # PostgreSQL drops a notification that repeats another, so each has a number.
        plain = json.dumps([next(self._serial_numbers), room, actor, text], ensure_ascii=False)
        return base64.b64encode(self._store.cipher.encrypt(plain.encode())).decode()

    def _receive_text(self, notification: str) -> None:
        with suppress(ValueError):
            plain = self._store.cipher.decrypt(base64.b64decode(notification))
            _, room, actor, text = json.loads(plain)
            self._on_delta(Delta(room=room, actor=actor, text=text))
