"""Each room has one owner among the replicas, and clients notice nothing when it moves."""

import asyncio
from collections import Counter

import pytest
from support.owners import Owner
from support.replicas import eventually, until_all_agree

import moothall
from moothall import Team
from moothall.errors import Refusal
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.protocol import requests
from moothall.replicas.ownership import choose_owner


async def access(hub, name):
    token = await hub.directory.issue(LOCAL_ADMIN, name, "agent", None)
    return {"hub": f"http://127.0.0.1:{hub.port}", "token": token.secret}


def test_a_member_that_joins_takes_an_even_share_and_moves_no_other_room():
    rooms = [f"{number:016x}" for number in range(4000)]
    before = {room: choose_owner(room, ("a", "b", "c")) for room in rooms}
    after = {room: choose_owner(room, ("a", "b", "c", "d")) for room in rooms}
    assert {after[room] for room in rooms if after[room] != before[room]} == {"d"}
    assert all(900 < share < 1100 for share in Counter(after.values()).values())


async def test_only_a_rooms_owner_holds_it_and_its_children_in_memory(hubs):
    one, other, third = await hubs.start(3)
    worker = Owner(other, "bob")
    await worker.join("a", capacity=20)
    await Owner(third, "cy").join("b", capacity=20)
    for _ in range(12):
        await Owner(one, "ann").open("a")
    for _ in range(12):
        lease = (await worker.take()).lease
        child = await worker.open("b", "A part", parent=lease)
        [owner] = hubs.drivers_of(lease.room)
        assert hubs.drivers_of(child) == [owner]
        assert [hub for hub in hubs if hub.rooms.in_memory(lease.room)] == [owner]
    assert sum(bool(hub.dispatcher.driven_rooms) for hub in hubs) > 1


async def test_leases_hold_while_replicas_join_and_leave(hubs):
    [first] = await hubs.start()
    worker = Owner(first, "bob")
    asker = Owner(first, "ann")
    await worker.join("a", capacity=30)
    rooms = [await asker.open("a") for _ in range(30)]
    in_hand = [await worker.take() for _ in rooms]

    second, _ = await hubs.start(2)
    await eventually(lambda: all(len(hubs.drivers_of(room)) == 1 for room in rooms))
    assert second.dispatcher.driven_rooms
    await hubs.stop(second)
    for work in in_hand:
        await worker.complete(work)
    for room in rooms:
        kinds = Counter(event.kind for event in await asker.request(requests.ReadEvents(room=room)))
        assert (kinds["leased"], kinds["drafted"], kinds["ended"]) == (1, 1, 1)


async def test_an_agent_hears_that_a_room_is_over_from_an_owner_that_gave_it_no_work(hubs):
    [first] = await hubs.start()
    worker = Owner(first, "bob")
    await worker.join("a", capacity=12)
    await Owner(first, "cy").join("v", kind="validator")
    asker = Owner(first, "ann")
    rooms = {await asker.open("a", validator="v") for _ in range(12)}
    for _ in rooms:
        await worker.complete(await worker.take())
    await hubs.start()
    await eventually(lambda: all(len(hubs.drivers_of(room)) == 1 for room in rooms))
    for room in rooms:
        await asker.request(requests.Cancel(room=room))
    async with asyncio.timeout(30):
        while rooms:
            if (notice := await worker.session.receive()).type == "over":
                rooms.remove(notice.room)


async def test_an_askers_own_team_talks_on_through_moves_and_hears_each_event_once(hubs):
    [first] = await hubs.start()
    is_settled = asyncio.Event()

    async def speak(work):
        assert [each.text for each in work.history[1:]] == [
            f"word{number}" for number in range(1, len(work.history))
        ]
        await asyncio.sleep(0.05)
        return moothall.Conclude("done") if is_settled.is_set() else f"word{len(work.history)}"

    members = [moothall.agent(speak, name=name) for name in "ab"]
    team = Team("t", members, flow="round_robin", checks=[], budget={"turns": 5000})
    ann = await access(first, "ann")

    async def follow():
        return [event async for event in team.stream("Go", **ann)]

    following = asyncio.gather(*(follow() for _ in range(8)))
    await eventually(lambda: len(first.dispatcher.driven_rooms) == 8)
    for _ in range(2):
        [other] = await hubs.start()
        await asyncio.sleep(0.5)
        await hubs.stop(other)
        await until_all_agree(first)
    is_settled.set()
    for events in await following:
        assert events[-1].fact.status == "delivered"
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert "dropped" not in {event.kind for event in events}


@pytest.mark.parametrize("capacity", [1, 3])
async def test_an_agents_capacity_holds_for_the_whole_hub_and_is_used_in_full(hubs, capacity):
    one, other, _ = await hubs.start(3)
    worker = Owner(other, "bob")
    await worker.join("a", capacity=capacity)
    rooms = [await Owner(one, "ann").open("a") for _ in range(15)]

    def leased():
        driven = (room for hub in hubs for room in hub.dispatcher.driven_rooms)
        return sum(bool(job.holder) for room in driven for job in room.state.jobs.values())

    in_hand = []
    for left in range(len(rooms), 0, -1):
        while len(in_hand) < min(capacity, left):
            in_hand.append(await worker.take())
        await asyncio.sleep(0.02)
        assert leased() == len(in_hand)
        await worker.complete(in_hand.pop(0))


async def test_an_askers_limit_on_rooms_counts_those_of_all_replicas(hubs):
    one, other = await hubs.start(2, rooms=8)
    await Owner(one, "bob").join("a")
    for _ in range(8):
        await Owner(one, "ann").open("a")
    await eventually(
        lambda: all(
            (hub.dispatcher.running_rooms + hub.cluster.running_elsewhere).total() == 8
            for hub in hubs
        )
    )
    with pytest.raises(Refusal, match="rooms=8"):
        await Owner(other, "ann").open("a")


async def test_a_watcher_that_reads_nothing_is_sent_little(hubs):
    one, _ = await hubs.start(2)
    worker = Owner(one, "bob")
    await worker.join("a")
    asker = Owner(one, "ann")
    room = await asker.open("a")
    lease = (await worker.take()).lease
    await asker.request(requests.Watch(room=room, after=0))
    for number in range(400):
        await worker.request(requests.Think(lease=lease, key=str(number), text="Hm"))
    assert len(asker.session.outbox._messages) <= 128
    assert [(await asker.session.receive()).event.seq for _ in range(400)] == list(range(1, 401))
