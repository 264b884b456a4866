"""Hand work to whoever serves each member, and take it back when it is no longer theirs."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field

from moothall.errors import Refusal, StoreError
from moothall.hub.room import LiveRoom, now
from moothall.protocol.link import Assignment, Notice, Revoked
from moothall.protocol.work import Lease
from moothall.rules import budget, commands
from moothall.rules.briefing import brief


@dataclass(eq=False)
class Seat:
    """One link, as a taker of work."""

    holder: str
    send: Callable[[Notice], None]
    cursors: dict[str, int] = field(default_factory=dict)
    """For each room, how much of its history has been sent."""


@dataclass
class _Hosted:
    room: LiveRoom
    seat: Seat
    leases: set[Lease] = field(default_factory=set)


class Dispatcher:
    def __init__(self) -> None:
        self._hosted: dict[str, _Hosted] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def host(self, room: LiveRoom, seat: Seat) -> None:
        self._hosted[room.id] = _Hosted(room, seat)
        room.on_change = self._review
        self._review(room)

    def tick(self) -> None:
        for hosted in self._hosted.values():
            if now() >= budget.deadline(hosted.room.state):
                self._spawn(hosted.room, hosted.room.submit(commands.Tick()))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _review(self, room: LiveRoom) -> None:
        if (hosted := self._hosted.get(room.id)) is None:
            return
        jobs = room.state.jobs.values() if room.state.status == "running" else ()
        live = {Lease(room=room.id, work=j.work, fence=j.fence) for j in jobs if j.holder}
        for lease in hosted.leases - live:
            hosted.seat.send(Revoked(lease=lease))
        hosted.leases &= live
        for job in jobs:
            if job.holder is None:
                self._spawn(room, self._assign(hosted, job.work))
        if room.state.status != "running":
            del self._hosted[room.id]

    async def _assign(self, hosted: _Hosted, work: int) -> None:
        room, seat = hosted.room, hosted.seat
        await room.submit(commands.Take(work, seat.holder))
        if room.state.status != "running":
            return
        job = room.state.jobs[work]
        lease = Lease(room=room.id, work=work, fence=job.fence)
        hosted.leases.add(lease)
        known, seat.cursors[room.id] = seat.cursors.get(room.id, 0), len(room.history)
        news = tuple(room.history[known:])
        seat.send(Assignment(lease=lease, brief=brief(room.state, job), known=known, news=news))

    def _spawn(self, room: LiveRoom, step: Coroutine[None, None, None]) -> None:
        async def run() -> None:
            try:
                with suppress(Refusal):  # someone else got there first
                    await step
            except StoreError as trouble:
                room.stall(trouble)

        task = asyncio.create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: step.close())
