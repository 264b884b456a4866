"""Ask things of a hub, follow its rooms, and serve its work, all over one link."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Hashable,
    Iterable,
    Sequence,
)
from contextlib import suppress
from typing import Any, Literal, NoReturn, Protocol, Self

from moothall.client.history import HistorySnapshot
from moothall.client.redacting_link import RedactingLink
from moothall.errors import MoothallError, Refusal, StoreError
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.link.notices import Delta
from moothall.protocol.log.events import Event
from moothall.protocol.views.brief import Lease
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Message
from moothall.threads import spawn_task

log = logging.getLogger("moothall")

EventListener = Callable[[Event | Delta], object]
_Item = Event | Delta | notices.Watched | MoothallError
WATCH_SECONDS = 0.5
"""Between looks at whether the process that hosts a room is still alive."""
_REMEMBERED = 1000
"""Finished leases, which the hub may send again after a break."""


class AssignmentHandler(Protocol):
    """Does the work that the hub assigns to a client. `runtime.worker.Worker` is one."""

    async def run_assignment(
        self, client: "Client", assignment: notices.Assignment, history: Sequence[Message], /
    ) -> None:
        """Complete the work, or hand it back to the hub with the reason."""

    def forget_rooms(self, digests: Collection[str], /) -> None:
        """Drop all that is cached about the erased rooms whose ids have these digests."""


class Client:
    def __init__(self, hub: RedactingLink) -> None:
        self.hub = hub
        self.on_erasure: Callable[[], Coroutine[Any, Any, None]] | None = None
        """It is called when rooms have been erased, or may have been. `wrapped_up` waits for it."""
        self._agents: dict[str, tuple[requests.Register, AssignmentHandler]] = {}
        self._guests: dict[str, AssignmentHandler] = {}
        self._histories: dict[str, list[Message]] = {}
        self._working: dict[Lease, asyncio.Task[None]] = {}
        self._as_host: set[Lease] = set()
        """Of those, the ones for members that we brought to a room."""
        self._done: OrderedDict[Lease, None] = OrderedDict()
        self._afterwards: dict[str, dict[Hashable, Callable[[], Awaitable[None]]]] = {}
        self._wrapping: set[asyncio.Task[None]] = set()
        self._occasions: set[str] = set()
        self._feeds: dict[str, asyncio.Queue[_Item]] = {}

    async def __aenter__(self) -> Self:
        welcome = await self.hub.receive()
        assert isinstance(welcome, notices.Welcome)
        self.welcome = welcome
        self._listening = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(30):
                await self.wait_for_deferred()
        # Take no more work and hand back what is in hand, so that no lease has to run out first.
        await self._briefly(
            self.hub.request(registration.model_copy(update={"capacity": 0}))
            for registration, _ in self._agents.values()
        )
        # A hub inside this process goes with it, and its leases at once.
        hands_back = self._agents or self.welcome.lease_seconds
        if hands_back:
            rooms = {lease.room for lease in self._as_host}
            await self._briefly(
                self.hub.request(requests.Host(room=each, stop=True)) for each in rooms
            )
        leases, tasks = (
            list(self._working),
            [self._listening, *self._working.values(), *self._wrapping],
        )
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if hands_back:
            await self._briefly(self._hand_back(lease, "stopped") for lease in leases)

    async def register(self, registration: requests.Register, crew: AssignmentHandler) -> None:
        """Put an agent on the hub, and do its work from now on."""
        self._agents[registration.card.handle] = registration, crew
        await self.hub.request(registration)

    async def serve_forever(self) -> NoReturn:
        """Until the hub refuses this link for good."""
        raise await asyncio.shield(self._listening)

    async def attend(
        self,
        room: str,
        crew: AssignmentHandler | None,
        after: int = 0,
        listener: EventListener | None = None,
        *,
        claim: bool = False,
    ) -> int:
        """Follow a room until it ends or waits, serving the members that you brought to it.

        With `claim`, they are served only from when no other live process does that. Returns the
        number of its last event.
        """
        feed = self._feeds[room] = asyncio.Queue()
        claiming = None
        try:
            await self.hub.request(
                requests.Watch(room=room, after=after if listener else requests.END_OF_LOG)
            )
            if crew and claim:
                claiming = asyncio.create_task(self._take_over(room, crew))
            elif crew:
                await self._host(room, crew)
            while True:
                if isinstance(item := await feed.get(), MoothallError):
                    raise item
                if listener and not isinstance(item, notices.Watched):
                    listener(item)
                rests = isinstance(item, Event) and item.kind in ("ended", "waiting", "paused")
                if not isinstance(item, Delta) and (rests or not listener):
                    self._wrap_up(room)
                    return item.seq
        finally:
            if claiming:
                claiming.cancel()
            del self._feeds[room]

    def stop_hosting(self, room: str) -> None:
        """Not when it merely rests: once it is resumed, work may come before we attend again."""
        self._guests.pop(room, None)

    async def follow(self, room: str, after: int = 0) -> AsyncIterator[Event]:
        """The room's events after the given one, for as long as it runs."""
        feed = self._feeds[room] = asyncio.Queue()
        try:
            await self.hub.request(requests.Watch(room=room, after=after))
            while not isinstance(item := await feed.get(), notices.Watched):
                if isinstance(item, MoothallError):
                    raise item
                if isinstance(item, Event):
                    yield item
        finally:
            if self._feeds.get(room) is feed:
                del self._feeds[room]

    async def result(self, room: str) -> Result:
        return await self.hub.read_result(room)

    def defer_until_stopped(
        self, room: str, key: Hashable, step: Callable[[], Awaitable[None]]
    ) -> None:
        """Take the step once the room has stopped, in place of any other with this key."""
        self._afterwards.setdefault(room, {})[key] = step

    async def wait_for_deferred(self) -> None:
        if self._wrapping:
            await asyncio.wait(self._wrapping)

    def is_first_time(self, occasion: str) -> bool:
        first = occasion not in self._occasions
        self._occasions.add(occasion)
        return first

    async def _host(self, room: str, crew: AssignmentHandler) -> None:
        self._guests[room] = crew
        await self.hub.request(requests.Host(room=room))

    async def _take_over(self, room: str, crew: AssignmentHandler) -> None:
        try:
            while not await self.hub.request(requests.Claim(room=room)):
                await asyncio.sleep(WATCH_SECONDS)
            await self._host(room, crew)
        except MoothallError as error:
            self._feed(room, error)

    def _wrap_up(self, room: str) -> None:
        async def take(step: Callable[[], Awaitable[None]]) -> None:
            try:
                await step()
            except MoothallError as error:
                log.warning("After room %s: %s", room, error)

        for step in self._afterwards.pop(room, {}).values():
            spawn_task(self._wrapping, take(step))

    def _follow_erasures(self) -> None:
        if self.on_erasure:
            spawn_task(self._wrapping, self.on_erasure())

    async def _listen(self) -> MoothallError:
        try:
            while True:
                self._heed(await self.hub.receive())
        except MoothallError as error:
            for room in self._feeds:
                self._feed(room, error)
            return error

    def _heed(self, notice: notices.Notice) -> None:
        match notice:
            case notices.Welcome():  # a new connection, over which histories come afresh
                self._histories.clear()
                self._follow_erasures()
            case notices.Forget():
                for _, crew in self._agents.values():
                    crew.forget_rooms(set(notice.digests))
                self._follow_erasures()
            case notices.Assignment():
                self._begin(notice)
            case notices.Released() if task := self._working.get(notice.lease):
                task.cancel()
            case notices.Over():
                self._histories.pop(notice.room, None)
                self._wrap_up(notice.room)
            case notices.Removed() if self._agents.pop(notice.handle, None):
                gone = f"{notice.handle} was taken off the hub. Join again to put it back."
                if not self._agents:
                    raise Refusal("stale", gone)
                log.warning("%s", gone)
            case notices.Logged():
                self._feed(notice.event.room, notice.event)
            case Delta() | notices.Watched():
                self._feed(notice.room, notice)
            case notices.Interrupted():
                self._feed(notice.room, StoreError(notice.reason))

    def _feed(self, room: str, item: _Item) -> None:
        if feed := self._feeds.get(room):
            feed.put_nowait(item)

    def _begin(self, assignment: notices.Assignment) -> None:
        lease, agent = assignment.lease, assignment.brief.agent
        history = self._histories.setdefault(lease.room, [])
        if assignment.known < len(history):  # earlier work may still be reading it
            history = self._histories[lease.room] = history[: assignment.known]
        history += assignment.news
        if lease in self._working or lease in self._done:  # sent again after a break
            return
        crew = self._agents.get(agent, (None, None))[1] if agent else self._guests.get(lease.room)

        async def work(history: HistorySnapshot) -> None:
            try:
                if crew:
                    await crew.run_assignment(self, assignment, history)
                else:
                    await self._hand_back(lease, "error")
            except StoreError as trouble:
                self._feed(lease.room, trouble)

        def finished(_: object) -> None:
            del self._working[lease]
            self._as_host.discard(lease)
            self._done[lease] = None
            if len(self._done) > _REMEMBERED:
                self._done.popitem(last=False)

        if not agent:
            self._as_host.add(lease)
        self._working[lease] = asyncio.create_task(work(HistorySnapshot(history)))
        self._working[lease].add_done_callback(finished)

    async def _briefly(self, calls: Iterable[Awaitable[None]]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await asyncio.gather(*calls, return_exceptions=True)

    async def _hand_back(self, lease: Lease, cause: Literal["stopped", "error"]) -> None:
        with suppress(MoothallError):
            await self.hub.request(
                requests.Drop(lease=lease, cause=cause, reason="It has stopped working.")
            )
