"""Send heartbeats from a thread while an agent's code blocks the event loop."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from websockets import WebSocketException
from websockets.sync.client import ClientConnection

from moothall.protocol.link.frames import encode
from moothall.protocol.requests import Heartbeat


class HeartbeatThread:
    """Idle while the loop sends its own heartbeats. If it misses one, dial the hub and send it."""

    def __init__(self, dial: Callable[[], ClientConnection], lease_seconds: float) -> None:
        self._dial = dial
        self._interval = lease_seconds / 4
        self._loop_seen_at = time.monotonic()
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def mark_loop_alive(self) -> None:
        self._loop_seen_at = time.monotonic()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(self._interval / 2):
            if time.monotonic() - self._loop_seen_at > 1.25 * self._interval:
                self._send_heartbeat()

    def _send_heartbeat(self) -> None:
        with suppress(OSError, WebSocketException), self._dial() as socket:
            socket.send(encode(Heartbeat(id=1, leases=None)), text=True)
            for _ in ("welcome", "granted"):
                socket.recv(timeout=self._interval)
