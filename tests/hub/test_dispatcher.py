"""The dispatcher alone, over a real store, with a clock that the tests move."""

import asyncio

import pytest

from moothall.config.environment import Settings
from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.rooms.cache import RoomCache
from moothall.protocol.log.facts import Asked
from moothall.protocol.team.charter import Charter, Member
from moothall.rules import commands
from moothall.rules.flow.presets import FlowOptions, qav
from moothall.rules.views.readers import OVERSEER
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore

LEASE_SECONDS = 10
PATIENCE = 30
MEMBER = Member(name="a", agent="writer", owner="bob")
CHARTER = Charter(
    team="t", members={"a": MEMBER}, flow=qav(FlowOptions(["a"])), checks=(), patience=PATIENCE
)


class Link:
    """A worker's link that keeps what it is sent."""

    def __init__(self, holder):
        self.notices = asyncio.Queue()
        self.was_hung_up = False
        self.link = WorkerLink(holder, self.notices.put_nowait, self._hang_up)

    def _hang_up(self):
        self.was_hung_up = True

    async def next_lease(self):
        async with asyncio.timeout(30):
            while True:
                notice = await self.notices.get()
                if notice.type == "assignment":
                    return notice.lease


class Bench:
    def __init__(self, rooms):
        self.now = 0
        self.quarantined = set()
        self.dispatcher = Dispatcher(
            LEASE_SECONDS, lambda room: None, self.quarantined, lambda: self.now
        )
        self._rooms = rooms

    async def open(self, name="room"):
        room = self._rooms.get(name)
        await room.submit(commands.Open("ann", name, CHARTER, Asked(goal="Go"), ()))
        self.dispatcher.drive(room)
        return room

    def join(self, holder="bob/1", capacity=1):
        worker = Link(holder)
        self.dispatcher.serve(worker.link, MEMBER.address, capacity)
        return worker

    def pass_time(self, seconds, step=1):
        for _ in range(seconds // step):
            self.now += step
            self.dispatcher.tick()


@pytest.fixture
async def bench():
    async with open_engine(Settings()) as engine:
        bench = Bench(RoomCache(LogStore(engine), engine.signer))
        yield bench
        await bench.dispatcher.close()


async def drops(room):
    await asyncio.sleep(0)  # a command that a tick has started takes the room's lock first
    await room.catch_up()
    return [event.fact for event in await room.events(OVERSEER) if event.kind == "dropped"]


async def test_work_waits_until_a_worker_comes(bench):
    room = await bench.open()
    lease = await bench.join().next_lease()
    assert (lease.room, lease.fence) == (room.id, 1)
    assert bench.dispatcher.is_in_force(lease)


async def test_a_full_worker_gets_the_next_work_when_a_place_is_free(bench):
    worker = bench.join(capacity=1)
    first = await bench.open("first")
    second = await bench.open("second")
    assert (await worker.next_lease()).room == "first"
    assert [job.holder for job in second.state.active_jobs] == [None]
    await first.submit(commands.Cancel("ann"))
    assert (await worker.next_lease()).room == "second"


async def test_work_goes_to_the_least_busy_worker(bench):
    workers = [bench.join("bob/1", capacity=2), bench.join("bob/2", capacity=2)]
    for name in ("first", "second"):
        await bench.open(name)
    assert [(await worker.next_lease()).room for worker in workers] == ["first", "second"]


async def test_a_silent_holder_is_hung_up_on_and_its_work_offered_under_a_new_fence(bench):
    worker = bench.join()
    room = await bench.open()
    lease = await worker.next_lease()
    bench.pass_time(LEASE_SECONDS)
    assert not worker.was_hung_up
    bench.pass_time(1)
    assert worker.was_hung_up
    assert [drop.cause for drop in await drops(room)] == ["lost"]
    assert (await worker.next_lease()).fence == lease.fence + 1


@pytest.mark.parametrize("names_its_lease", [True, False])
async def test_heartbeats_keep_a_lease(bench, names_its_lease):
    worker = bench.join()
    room = await bench.open()
    lease = await worker.next_lease()
    for _ in range(3):
        bench.pass_time(LEASE_SECONDS - 1)
        assert bench.dispatcher.timeouts.renew("bob/1", [lease] if names_its_lease else None) == []
    assert await drops(room) == []


async def test_another_process_cannot_renew_a_lease(bench):
    await bench.open()
    lease = await bench.join().next_lease()
    assert bench.dispatcher.timeouts.renew("bob/2", [lease]) == [lease]


async def test_a_room_that_is_given_up_frees_its_place_and_keeps_its_lease(bench):
    worker = bench.join(capacity=1)
    first = await bench.open("first")
    await bench.open("second")
    await worker.next_lease()
    bench.dispatcher.give_up(first)
    assert (await worker.notices.get()).lease.room == "second"
    assert [job.holder for job in first.state.active_jobs] == ["bob/1"]


async def test_a_stall_of_the_hub_is_not_held_against_a_holder(bench):
    worker = bench.join()
    room = await bench.open()
    await worker.next_lease()
    bench.pass_time(100, step=100)
    assert await drops(room) == []


async def test_a_process_that_reconnects_is_sent_its_work_again(bench):
    old = bench.join()
    await bench.open()
    lease = await old.next_lease()
    bench.dispatcher.workers.disconnect(old.link)
    assert await bench.join().next_lease() == lease


async def test_work_for_an_offline_agent_is_given_up_after_the_charters_patience(bench):
    room = await bench.open()
    bench.pass_time(PATIENCE)
    assert await drops(room) == []
    bench.pass_time(1)
    assert [drop.cause for drop in await drops(room)] == ["absent"]


async def test_a_quarantined_agent_is_given_no_work(bench):
    bench.quarantined.add(MEMBER.address)
    worker = bench.join()
    room = await bench.open()
    bench.pass_time(1)
    assert [drop.reason for drop in await drops(room)] == ["It is in quarantine."]
    assert worker.notices.empty()
