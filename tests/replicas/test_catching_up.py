"""Replicas that are behind, and links that are restored. The hubs run here, to be held back."""

import asyncio
import os
import signal
from contextlib import closing
from types import SimpleNamespace

import pytest
from support.hub import Relay
from support.postgres import query
from support.replicas import eventually, served_hub

import moothall
from moothall import Team
from moothall.client import remote_link
from moothall.client.address import HubAddress
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.client.websocket import Connection
from moothall.config.environment import Settings
from moothall.errors import StoreError
from moothall.hub import hub as hubs
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked
from moothall.store.tables.experience import ExperienceStore
from moothall.teams.run.connect import connect


def replica(url):
    return served_hub(Settings(db=url), lease_seconds=4)


async def ask(hub, request, name="ann", role="admin"):
    with Session(hub, Principal(name, role)) as session:
        return await session.request(request)


async def opened(hub, key="key"):
    if "a" not in hub.directory.agents:
        await ask(hub, requests.Register(card={"handle": "a", "name": "a"}), "bob")
    charter = Team("t", [{"hub": "a"}], checks=[]).loaded.compile([]).charter
    return (await ask(hub, requests.Open(key=key, charter=charter, asked=Asked(goal="Go")))).room


async def token(hub, name):
    return (await hub.directory.issue(LOCAL_ADMIN, name, "agent", None)).secret


def follow(client, room, seen):
    return asyncio.create_task(RoomHandle(client, room, RoomCallbacks(seen.append)).follow())


def held_back(hub):
    """It learns nothing of others' writes, unless it asks, until the event is set."""
    released = asyncio.Event()
    wait_for_writes = hub.engine.wait_for_writes

    async def later():
        await released.wait()
        await wait_for_writes()

    hub.engine.wait_for_writes = later
    return released


async def test_a_lease_holds_when_its_holder_comes_back_through_another_replica(postgres):
    calls = []

    async def a(work):
        calls.append(work.room)
        await asyncio.sleep(4.4)  # longer than a lease
        return "done"

    async with replica(postgres) as one, replica(postgres) as other:
        with closing(Relay(one.port, other.port)) as balancer:
            access = {"hub": balancer.url, "token": await token(one, "bob")}
            joined = asyncio.create_task(moothall.join(moothall.agent(a), **access))
            await eventually(lambda: one.dispatcher.workers.is_online("bob/a"))
            room = await one.rooms.load(await opened(one))
            await eventually(lambda: calls)
            balancer.cut()
            await eventually(lambda: room.state.status != "running")
            assert (room.state.status, calls) == ("delivered", [room.id])
            joined.cancel()
            await asyncio.wait([joined])


async def test_a_link_that_holds_a_lease_dials_again_well_within_it(postgres, monkeypatch):
    calls = []
    pauses = []

    async def a(work):
        calls.append(work.room)
        await asyncio.Future()

    noting = SimpleNamespace(uniform=lambda _, most: pauses.append(most) or 0.01)
    monkeypatch.setattr(remote_link, "random", noting)
    async with replica(postgres) as hub:
        with closing(Relay(hub.port)) as relay:
            access = {"hub": relay.url, "token": await token(hub, "bob")}
            joined = asyncio.create_task(moothall.join(moothall.agent(a), **access))
            await eventually(lambda: hub.dispatcher.workers.is_online("bob/a"))
            await opened(hub)
            await eventually(lambda: calls)
        await eventually(lambda: len(pauses) > 5)
        assert max(pauses) == hub.dispatcher.lease_seconds / 4
        joined.cancel()
        await asyncio.wait([joined])


async def test_a_replica_catches_up_past_a_room_that_has_been_erased_since(postgres):
    async with replica(postgres) as one, replica(postgres) as other:
        released = held_back(other)
        room = await opened(one)
        await ask(one, requests.Cancel(room=room))
        await ask(one, requests.Erase(room=room))
        await token(one, "eve")
        released.set()
        await eventually(lambda: other.directory.listed_tokens)
        assert [listed.name for listed in other.directory.listed_tokens] == ["eve"]


async def test_a_background_task_that_crashes_is_not_kept_quiet(monkeypatch):
    async with hubs.open_hub(Settings()) as hub:
        monkeypatch.setattr(hub.dispatcher, "tick", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await hub.raise_when_broken()


async def test_one_of_the_replicas_that_start_together_gets_the_first_token(postgres):
    async with replica(postgres) as one, replica(postgres) as other:
        tokens = await asyncio.gather(
            one.directory.issue_first_admin(), other.directory.issue_first_admin()
        )
    assert tokens.count(None) == 1


async def test_one_of_two_requests_with_one_key_is_told_that_it_opened_the_room(postgres):
    charter = Team("t", [lambda work: "x"], checks=[]).loaded.compile([]).charter
    opening = requests.Open(key="key", charter=charter, asked=Asked(goal="Go"))
    async with replica(postgres) as one, replica(postgres) as other:
        told = await asyncio.gather(*(ask(hub, opening) for hub in (one, other) * 4))
    assert sum(each.new for each in told) == 1


async def test_a_room_that_is_watched_twice_over_sends_each_event_once(postgres):
    async with replica(postgres) as hub:
        room = await opened(hub)
        seen = []
        address = HubAddress(f"http://127.0.0.1:{hub.port}", await token(hub, "ann"))
        async with connect(address) as client:
            following = follow(client, room, seen)
            await eventually(lambda: len(seen) == hub.rooms.get(room).head.seq)
            # As when a link is restored while it waits to watch again after a stall.
            await client.hub._hub._connection.call(
                requests.Watch(room=room, after=0, persistent=True)
            )
            await ask(hub, requests.Cancel(room=room))
            await following
            last = len(await ask(hub, requests.ReadEvents(room=room)))
    assert [event.seq for event in seen] == list(range(1, last + 1))


async def test_a_room_that_its_next_owner_finds_damaged_stops_no_other(hubs, postgres):
    one, other = await hubs.start(2)
    rooms = [await opened(one, str(key)) for key in range(20)]
    bad, good, *_ = (room for room in rooms if hubs.drivers_of(room) == [one])
    seen = []
    address = HubAddress(f"http://127.0.0.1:{other.port}", await token(one, "ann"))
    async with connect(address) as client:
        following = follow(client, bad, seen)
        await eventually(lambda: len(seen) > 1)
        spoil = f"UPDATE events SET body = 'x' WHERE room = '{bad}' AND seq = 2"
        await asyncio.to_thread(query, postgres, spoil)
        await hubs.stop(one)
        with pytest.raises(StoreError, match="damaged"):
            await following
        assert (await RoomHandle(client, good).result()).status == "running"


async def test_starting_and_keeping_vectors_wait_for_no_other_replica(postgres):
    async with replica(postgres) as one, one.engine.exclusive_transaction():
        other = hubs.open_hub(Settings(db=postgres))
        async with asyncio.timeout(9), other as hub:  # PostgreSQL takes the lock back after 10
            await ExperienceStore(hub.engine).save_vectors("m", {"text": b"vector"})
            assert await ExperienceStore(hub.engine).vectors("m", ["text"]) == {"text": b"vector"}


async def test_a_link_that_breaks_just_as_it_is_closed_stays_closed(postgres, monkeypatch):
    async def breaking(*_):
        try:
            await asyncio.Future()
        finally:
            raise ConnectionResetError

    monkeypatch.setattr(Connection, "listen", breaking)
    async with replica(postgres) as hub:
        address = HubAddress(f"http://127.0.0.1:{hub.port}", await token(hub, "ann"))
        async with asyncio.timeout(30), connect(address):
            await asyncio.sleep(0.1)
        await eventually(lambda: not hub.links)


async def test_a_listening_connection_that_goes_silent_is_replaced(postgres):
    async with replica(postgres) as hub:
        await eventually(lambda: hub.engine._listener)
        silent = hub.engine._listener
        backend = silent.get_server_pid()
        os.kill(backend, signal.SIGSTOP)
        try:
            await eventually(lambda: hub.engine._listener not in (None, silent))
        finally:
            os.kill(backend, signal.SIGCONT)
        assert silent.is_closed()
