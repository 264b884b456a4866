"""Ask things of a hub, follow its rooms, and serve its work, all over one link."""

import asyncio
from collections.abc import Callable
from typing import Self

from moothall.client.crew import Crew, fetch
from moothall.errors import StoreError
from moothall.protocol import link
from moothall.protocol.content import Message
from moothall.protocol.events import Event
from moothall.protocol.results import Result
from moothall.protocol.work import Lease

Listener = Callable[[Event | link.Delta], object]


class Client:
    def __init__(self, hub: link.Link) -> None:
        self.hub = hub
        self._crews: dict[str, Crew] = {}
        self._histories: dict[str, list[Message]] = {}
        self._working: dict[Lease, asyncio.Task[None]] = {}
        self._feeds: dict[str, asyncio.Queue[Event | link.Delta | Exception]] = {}

    async def __aenter__(self) -> Self:
        self._listening = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = [self._listening, *self._working.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def attend(
        self, room: str, crew: Crew, after: int = 0, listener: Listener | None = None
    ) -> None:
        """Serve the members that you brought to a room until it ends."""
        feed = self._feeds[room] = asyncio.Queue()
        self._crews[room] = crew
        try:
            await self.hub.request(link.Watch(room=room, after=after))
            await self.hub.request(link.Host(room=room))
            while True:
                if isinstance(item := await feed.get(), Exception):
                    raise item
                if listener:
                    listener(item)
                if item.kind == "ended":
                    return
        finally:
            del self._feeds[room], self._crews[room]
            self._histories.pop(room, None)

    async def result(self, room: str) -> Result:
        """The room's result, with the content of the artifacts that it delivers."""
        result = await self.hub.request(link.ReadResult(room=room))
        artifacts = await fetch(self.hub, room, result.artifacts)
        return result.model_copy(update={"artifacts": artifacts})

    async def _listen(self) -> None:
        while True:
            match notice := await self.hub.receive():
                case link.Assignment():
                    self._begin(notice)
                case link.Revoked() if task := self._working.get(notice.lease):
                    task.cancel()
                case link.Logged():
                    self._feed(notice.event.room, notice.event)
                case link.Delta():
                    self._feed(notice.room, notice)
                case link.Stalled():
                    self._feed(notice.room, StoreError(notice.reason))

    def _feed(self, room: str, item: Event | link.Delta | Exception) -> None:
        if feed := self._feeds.get(room):
            feed.put_nowait(item)

    def _begin(self, assignment: link.Assignment) -> None:
        lease = assignment.lease
        if (crew := self._crews.get(lease.room)) is None:
            return
        history = self._histories.setdefault(lease.room, [])
        history[assignment.known :] = assignment.news

        async def work(history: tuple[Message, ...]) -> None:
            try:
                await crew.do(self.hub, assignment, history)
            except StoreError as trouble:
                self._feed(lease.room, trouble)

        self._working[lease] = asyncio.create_task(work(tuple(history)))
        self._working[lease].add_done_callback(lambda _: self._working.pop(lease))
