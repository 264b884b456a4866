"""Alerts, posted to an address of the operator's and signed as Standard Webhooks has it."""

import asyncio
import json
import logging
import os
from datetime import UTC, datetime
from typing import NoReturn
from urllib.parse import urlsplit

import httpx2
from standardwebhooks import Webhook as Signer

from moothall.errors import SetupError
from moothall.protocol.log.events import Event

log = logging.getLogger("moothall")

_SECRET = "MOOTHALL_WEBHOOK_SECRET"
_PAUSES = (0, 1, 5, 30, 120)
_MOST_QUEUED = 1000


class Webhook:
    def __init__(self, url: str) -> None:
        if not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise SetupError("The webhook is not an address. Write it as https://HOST/PATH.")
        try:
            self._url, self._signer = url, Signer(os.environ[_SECRET].strip())
        except Exception:  # it is missing, or no base64
            raise SetupError(
                f"The webhook needs a secret in {_SECRET}. Make one with `openssl rand -base64 32`."
            ) from None
        self._queue: asyncio.Queue[Event] = asyncio.Queue(_MOST_QUEUED)

    def send(self, alert: Event) -> None:
        if self._queue.full():
            _give_up(self._queue.get_nowait(), "too many are waiting")
        self._queue.put_nowait(alert)

    async def run(self) -> NoReturn:
        async with httpx2.AsyncClient(timeout=10) as http:
            while True:
                alert = await self._queue.get()
                for pause in _PAUSES:
                    await asyncio.sleep(pause)
                    if (trouble := await self._post(http, alert)) is None:
                        break
                else:
                    _give_up(alert, trouble)

    async def _post(self, http: httpx2.AsyncClient, alert: Event) -> str | None:
        assert alert.fact is not None
        raised, now = datetime.fromtimestamp(alert.time / 1000, UTC), datetime.now(UTC)
        data = {**alert.fact.model_dump(), "by": alert.actor.removeprefix("@")}
        body = json.dumps({"type": "alert.raised", "timestamp": raised.isoformat(), "data": data})
        headers = {
            "content-type": "application/json",
            "webhook-id": (name := f"alert_{alert.hash[:24]}"),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(name, now, body),
        }
        try:
            reply = await http.post(self._url, content=body, headers=headers)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:  # the address may hold a secret
            return type(error).__name__
        return None if reply.is_success else f"HTTP {reply.status_code}"


def _give_up(alert: Event, why: str | None) -> None:
    log.warning(
        "Alert %d did not reach the webhook (%s). `moothall alerts` has it.", alert.seq, why
    )
