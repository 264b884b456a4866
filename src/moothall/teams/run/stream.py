"""`Stream`: a run as an async iterator of its events."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine

from moothall.client.room import EventListener
from moothall.errors import MoothallError
from moothall.protocol.link.notices import Delta
from moothall.protocol.log.events import Event
from moothall.protocol.views.results import Result


class Stream:
    """Iterate over it to run the room. Leaving early interrupts the room, which can be resumed."""

    def __init__(
        self, run: Callable[[EventListener], Coroutine[None, None, Result]], deltas: bool
    ) -> None:
        self._run = run
        self._deltas = deltas
        self._result: Result | None = None

    @property
    def result(self) -> Result:
        """The room's result, once the stream has been iterated to its end."""
        if self._result is None:
            raise MoothallError("The room has not ended. Iterate over the stream to its end first.")
        return self._result

    async def __aiter__(self) -> AsyncIterator[Event | Delta]:
        items: asyncio.Queue[Event | Delta | None] = asyncio.Queue()
        running = asyncio.create_task(self._run(items.put_nowait))
        running.add_done_callback(lambda _: items.put_nowait(None))
        try:
            while item := await items.get():
                if self._deltas or isinstance(item, Event):
                    yield item
            self._result = running.result()
        finally:
            running.cancel()
            await asyncio.wait([running])
