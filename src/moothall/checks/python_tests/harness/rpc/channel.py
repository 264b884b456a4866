"""Send lines of JSON between the two processes, with a lane for each thread that takes part.

One thread of the other process serves all the requests of a lane, so that locks, blocking calls and
callbacks from a thread pool behave as they do in one process.
"""

from __future__ import annotations

import itertools
import json
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

_MAIN = "main"
# Bound now, since the tests may patch the module `json`.
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_loads = json.JSONDecoder().decode


class Disconnected(BaseException):
    """The other process has gone, or no longer keeps to the protocol."""


class _Lane:
    def __init__(self, name: str) -> None:
        self.name = name
        self.holds_turn = False


class Channel:
    """A pair of pipes that any number of threads can share."""

    def __init__(
        self, reading: IO[bytes], writing: IO[bytes], side: str, serve: Callable[[], None]
    ) -> None:
        """`serve` is run in a new thread for each lane that the other process opens."""
        self.is_threaded = False
        self.has_ended = False
        self._reading = reading
        self._writing = writing
        self._serve = serve
        self._names = (f"{side} {number}" for number in itertools.count())
        self._inboxes: dict[str, SimpleQueue[Any]] = {_MAIN: SimpleQueue()}
        self._thread = threading.local()
        self._thread.lane = _Lane(_MAIN)
        self.sending = threading.RLock()
        # A message may define what the next one refers to, so they are decoded in order.
        self._turn = threading.Lock()
        threading.Thread(target=self._dispatch, daemon=True).start()

    def send(self, message: dict[str, Any]) -> None:
        self.end_turn()
        self._write({**message, "lane": self._lane().name})

    def receive(self) -> dict[str, Any]:
        """Return the next message for this thread. Call `end_turn` once it is decoded."""
        lane = self._lane()
        inbox = self._inboxes[lane.name]
        message: dict[str, Any] | None = inbox.get()
        if message is None:
            inbox.put(None)
            raise Disconnected
        lane.holds_turn = True
        return message

    def end_turn(self) -> None:
        """Let the next message through, if this thread was holding it up."""
        lane = self._lane()
        if lane.holds_turn:
            lane.holds_turn = False
            self._turn.release()

    def _write(self, message: dict[str, Any]) -> None:
        line = _dumps(message).encode() + b"\n"
        # A broken pipe is reported by the next `receive`.
        with self.sending, suppress(OSError):
            self._writing.write(line)
            self._writing.flush()

    def _lane(self) -> _Lane:
        if not hasattr(self._thread, "lane"):
            with self.sending:
                self.is_threaded = True
                name = next(self._names)
            self._inboxes[name] = SimpleQueue()
            if self.has_ended:
                self._inboxes[name].put(None)
            self._thread.lane = _Lane(name)
            weakref.finalize(self._thread.lane, self._write, {"lane": name, "closed": True})
        lane: _Lane = self._thread.lane
        return lane

    def _dispatch(self) -> None:
        """Sort incoming messages into the lanes' inboxes. None in an inbox means the end."""
        with suppress(Exception):
            for line in self._reading:
                message = _loads(line.decode())
                name = message["lane"]
                if name not in self._inboxes:
                    self.is_threaded = True
                    self._inboxes[name] = SimpleQueue()
                    threading.Thread(target=self._serve_lane, args=(name,), daemon=True).start()
                if "closed" in message:
                    self._inboxes[name].put(None)
                else:
                    self._turn.acquire()
                    self._inboxes[name].put(message)
        self.has_ended = True
        for inbox in list(self._inboxes.values()):
            inbox.put(None)

    def _serve_lane(self, name: str) -> None:
        self._thread.lane = _Lane(name)
        with suppress(Disconnected):
            self._serve()
