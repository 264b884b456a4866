"""`Client`: one link to a hub, which routes the hub's notices to watchers and to workers."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Collection,
    Coroutine,
    Hashable,
    Iterable,
    Sequence,
)
from contextlib import suppress
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, Self

from moothall.client.history import HistorySnapshot
from moothall.client.redacting_link import RedactingLink
from moothall.errors import MoothallError, Refusal, StoreError
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.log.events import Event
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.content import Message
from moothall.threads import spawn_task

log = logging.getLogger("moothall")

RoomUpdate = Event | notices.Delta | notices.RoomStatus
DeferredStep = Callable[[], Awaitable[None]]

_FINISHED_LEASES_KEPT = 1000
"""The hub may send a finished lease again after a break, and its work must not be done twice."""
_DEFERRED_SECONDS = 30
"""How long a closing client waits for its deferred steps."""


class AssignmentHandler(Protocol):
    """Does the work that the hub assigns to a client. `runtime.worker.Worker` is one."""

    async def run_assignment(
        self, client: "Client", assignment: notices.Assignment, history: Sequence[Message], /
    ) -> None:
        """Complete the work, or hand it back to the hub with the reason."""

    def forget_rooms(self, digests: Collection[str], /) -> None:
        """Drop all that is cached about the erased rooms whose ids have these digests."""


class _Agent(NamedTuple):
    registration: requests.Register
    worker: AssignmentHandler


class Client:
    """Listens to the hub for as long as it is entered. Requests go through `hub`."""

    def __init__(self, hub: RedactingLink) -> None:
        self.hub = hub
        self.on_erasure: Callable[[], Coroutine[Any, Any, None]] | None = None
        """Called as a deferred step when rooms have been erased, or may have been."""
        self._agents: dict[str, _Agent] = {}
        self._room_workers: dict[str, AssignmentHandler] = {}
        """For each room that this client hosts, the worker of the asker's own members."""
        self._watches: dict[str, asyncio.Queue[RoomUpdate | MoothallError]] = {}
        self._histories: dict[str, list[Message]] = {}
        self._working: dict[Lease, asyncio.Task[None]] = {}
        self._hosted_leases: set[Lease] = set()
        self._finished: OrderedDict[Lease, None] = OrderedDict()
        self._deferred: dict[str, dict[Hashable, DeferredStep]] = {}
        self._deferred_tasks: set[asyncio.Task[None]] = set()
        self._occasions: set[str] = set()

    async def __aenter__(self) -> Self:
        welcome = await self.hub.receive()
        assert isinstance(welcome, notices.Welcome)
        self.welcome = welcome
        self._listening = asyncio.create_task(self._listen())
        return self

    async def __aexit__(self, *_: object) -> None:
        """Take no more work and hand back what is in hand, so that no lease has to run out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_DEFERRED_SECONDS):
                await self.wait_for_deferred()
        await self._try_requests(
            agent.registration.model_copy(update={"capacity": 0}) for agent in self._agents.values()
        )
        # A hub inside this process ends with the process, and so do the leases of hosted rooms.
        hands_back = self._agents or self.welcome.lease_seconds
        if hands_back:
            rooms = {lease.room for lease in self._hosted_leases}
            await self._try_requests(requests.Host(room=room, stop=True) for room in rooms)
        leases = list(self._working)
        tasks = [self._listening, *self._working.values(), *self._deferred_tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if hands_back:
            await self._try_requests(_drop(lease, "stopped") for lease in leases)

    async def register(self, registration: requests.Register, worker: AssignmentHandler) -> None:
        """Put an agent on the hub, and give its work to `worker`."""
        self._agents[registration.card.handle] = _Agent(registration, worker)
        await self.hub.request(registration)

    async def serve_forever(self) -> NoReturn:
        """Wait until the link ends for good, and raise the reason."""
        raise await asyncio.shield(self._listening)

    async def host(self, room: str, worker: AssignmentHandler) -> None:
        """Ask for the work of the members that this client brought to a room, for `worker`."""
        self._room_workers[room] = worker
        await self.hub.request(requests.Host(room=room))

    def stop_hosting(self, room: str) -> None:
        self._room_workers.pop(room, None)

    async def watch(self, room: str, after: int) -> AsyncGenerator[RoomUpdate]:
        """Yield a room's events after number `after`, its deltas and its statuses, until closed.

        A client has one watch of a room at a time. `RoomHandle` is the way to use it.
        """
        updates = self._watches[room] = asyncio.Queue()
        try:
            await self.hub.request(requests.Watch(room=room, after=after, persistent=True))
            while True:
                update = await updates.get()
                if isinstance(update, MoothallError):
                    raise update
                yield update
        finally:
            if self._watches.get(room) is updates:
                del self._watches[room]
                if not self._listening.done():
                    await self._try_requests([requests.Watch(room=room, stop=True)])

    def defer_until_stopped(self, room: str, key: Hashable, step: DeferredStep) -> None:
        """Run `step` once the room ends or waits. It replaces an earlier step with this key."""
        self._deferred.setdefault(room, {})[key] = step

    def run_deferred(self, room: str) -> None:
        """Start the steps that were deferred until this room stopped."""

        async def run(step: DeferredStep) -> None:
            try:
                await step()
            except MoothallError as error:
                log.warning("After room %s: %s", room, error)

        for step in self._deferred.pop(room, {}).values():
            spawn_task(self._deferred_tasks, run(step))

    async def wait_for_deferred(self) -> None:
        """Wait for the deferred steps that have been started."""
        if self._deferred_tasks:
            await asyncio.wait(self._deferred_tasks)

    def is_first_time(self, occasion: str) -> bool:
        """Return True only the first time that this client is asked about `occasion`."""
        is_first = occasion not in self._occasions
        self._occasions.add(occasion)
        return is_first

    async def _listen(self) -> MoothallError:
        """Handle notices until the link ends, and return the reason."""
        try:
            while True:
                self._handle(await self.hub.receive())
        except MoothallError as error:
            for updates in self._watches.values():
                updates.put_nowait(error)
            return error

    def _handle(self, notice: notices.Notice) -> None:
        match notice:
            case notices.Welcome():  # a new connection, over which histories are sent afresh
                self._histories.clear()
                self._report_erasure()
            case notices.Forget():
                for agent in self._agents.values():
                    agent.worker.forget_rooms(set(notice.digests))
                self._report_erasure()
            case notices.Assignment():
                self._start_work(notice)
            case notices.Released() if notice.lease in self._working:
                self._working[notice.lease].cancel()
            case notices.Over():
                self._histories.pop(notice.room, None)
                self.run_deferred(notice.room)
            case notices.Removed() if notice.handle in self._agents:
                del self._agents[notice.handle]
                message = f"{notice.handle} was taken off the hub. Join again to put it back."
                if not self._agents:
                    raise Refusal("stale", message)
                log.warning("%s", message)
            case notices.Logged():
                self._tell_watcher(notice.event.room, notice.event)
            case notices.Delta() | notices.RoomStatus():
                self._tell_watcher(notice.room, notice)
            case notices.Interrupted():
                self._tell_watcher(notice.room, StoreError(notice.reason))

    def _report_erasure(self) -> None:
        if self.on_erasure:
            spawn_task(self._deferred_tasks, self.on_erasure())

    def _tell_watcher(self, room: str, update: RoomUpdate | MoothallError) -> None:
        if updates := self._watches.get(room):
            updates.put_nowait(update)

    def _start_work(self, assignment: notices.Assignment) -> None:
        lease = assignment.lease
        history = self._extend_history(assignment)
        if lease in self._working or lease in self._finished:  # sent again after a break
            return
        if handle := assignment.brief.agent:
            worker = self._worker_of(handle)
        else:
            worker = self._room_workers.get(lease.room)
            self._hosted_leases.add(lease)
        self._working[lease] = asyncio.create_task(self._work(worker, assignment, history))
        self._working[lease].add_done_callback(lambda _: self._finish_work(lease))

    def _worker_of(self, handle: str) -> AssignmentHandler | None:
        for_all = (each for each in self._agents.values() if each.registration.serves_all)
        agent = self._agents.get(handle) or next(for_all, None)
        return agent.worker if agent else None

    def _extend_history(self, assignment: notices.Assignment) -> HistorySnapshot:
        """Add the assignment's new messages to its room's history, and return that."""
        room = assignment.lease.room
        history = self._histories.setdefault(room, [])
        if assignment.known < len(history):  # cut a copy, since earlier work may be reading this
            history = self._histories[room] = history[: assignment.known]
        history += assignment.news
        return HistorySnapshot(history)

    async def _work(
        self,
        worker: AssignmentHandler | None,
        assignment: notices.Assignment,
        history: HistorySnapshot,
    ) -> None:
        if worker is None:
            with suppress(MoothallError):
                await self.hub.request(_drop(assignment.lease, "error"))
            return
        try:
            await worker.run_assignment(self, assignment, history)
        except StoreError as error:
            self._tell_watcher(assignment.lease.room, error)

    def _finish_work(self, lease: Lease) -> None:
        del self._working[lease]
        self._hosted_leases.discard(lease)
        self._finished[lease] = None
        if len(self._finished) > _FINISHED_LEASES_KEPT:
            self._finished.popitem(last=False)

    async def _try_requests(self, batch: Iterable[requests.Request[None]]) -> None:
        """Send requests that may fail, and wait a second at most: the hub may be out of reach."""
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await asyncio.gather(*map(self.hub.request, batch), return_exceptions=True)


def _drop(lease: Lease, cause: Literal["stopped", "error"]) -> requests.Drop:
    return requests.Drop(lease=lease, cause=cause, reason="It has stopped working.")
