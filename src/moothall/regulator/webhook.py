"""Post alerts to the operator's webhook, signed as the Standard Webhooks specification says."""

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

_SECRET_VARIABLE = "MOOTHALL_WEBHOOK_SECRET"
_DELAY_SECONDS = (0, 1, 5, 30, 120)
_MAX_QUEUED = 1000


class Webhook:
    """A queue of alerts for one address. `send` adds to it, and `run` delivers them in order."""

    def __init__(self, url: str) -> None:
        if not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise SetupError("The webhook is not an address. Write it as https://HOST/PATH.")
        try:
            self._signer = Signer(os.environ[_SECRET_VARIABLE].strip())
        except Exception:  # it is missing, or no base64
            raise SetupError(
                f"The webhook needs a secret in {_SECRET_VARIABLE}. Make one with "
                "`openssl rand -base64 32`."
            ) from None
        self._url = url
        self._queue: asyncio.Queue[Event] = asyncio.Queue(_MAX_QUEUED)

    def send(self, alert: Event) -> None:
        """Queue an alert. If the queue is full, the oldest one is dropped."""
        if self._queue.full():
            _give_up(self._queue.get_nowait(), "too many are waiting")
        self._queue.put_nowait(alert)

    async def run(self) -> NoReturn:
        """Deliver the queued alerts until cancelled, with a few retries for each."""
        async with httpx2.AsyncClient(timeout=10) as http:
            while True:
                alert = await self._queue.get()
                for delay in _DELAY_SECONDS:
                    await asyncio.sleep(delay)
                    problem = await self._post(http, alert)
                    if problem is None:
                        break
                else:
                    _give_up(alert, problem)

    async def _post(self, http: httpx2.AsyncClient, alert: Event) -> str | None:
        """Post the alert once. Return what went wrong, or None."""
        assert alert.fact is not None
        raised = datetime.fromtimestamp(alert.time / 1000, UTC)
        now = datetime.now(UTC)
        message_id = f"alert_{alert.hash[:24]}"
        data = {**alert.fact.model_dump(), "by": alert.actor.removeprefix("@")}
        body = json.dumps({"type": "alert.raised", "timestamp": raised.isoformat(), "data": data})
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body),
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
