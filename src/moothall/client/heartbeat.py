"""Heartbeats for a process whose event loop is blocked, as an agent's code may leave it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from websockets import WebSocketException
from websockets.sync.client import ClientConnection

from moothall.protocol.link.frames import encode
from moothall.protocol.requests import Heartbeat


class HeartbeatThread:
    """A thread that does nothing while the loop beats, and otherwise dials a link of its own."""

    def __init__(self, dial: Callable[[], ClientConnection], lease_seconds: float) -> None:
        self._dial, self._seconds = dial, lease_seconds / 4
        self._beaten, self._cut = time.monotonic(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def mark_loop_alive(self) -> None:
        self._beaten = time.monotonic()

    def stop(self) -> None:
        self._cut.set()

    def _watch(self) -> None:
        while not self._cut.wait(self._seconds / 2):
            if time.monotonic() - self._beaten > 1.25 * self._seconds:
                with suppress(OSError, WebSocketException), self._dial() as socket:
                    socket.send(encode(Heartbeat(id=1, leases=None)), text=True)
                    for _ in ("welcome", "granted"):
                        socket.recv(timeout=self._seconds)
