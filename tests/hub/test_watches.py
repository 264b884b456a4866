"""What a watch sends, on a raw session."""

import asyncio

import pytest
from support.owners import Owner

from moothall import Completion
from moothall.config.environment import Settings
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked
from moothall.protocol.team.charter import Charter, Member
from moothall.rules.flow.presets import FlowOptions, qav

ANN = Principal("ann", "asker")
CHARTER = Charter(
    team="t", members={"a": Member(name="a")}, flow=qav(FlowOptions(["a"])), checks=()
)


@pytest.fixture
async def hub():
    async with open_hub(Settings()) as hub:
        yield hub


@pytest.fixture
def host(hub):
    return Session(hub, ANN)


@pytest.fixture
def watcher(hub):
    return Session(hub, ANN)


@pytest.fixture
async def room(host):
    opening = await host.request(requests.Open(key="k", charter=CHARTER, asked=Asked(goal="Go")))
    return opening.room


async def notices_until(session, kind):
    notices = []
    async with asyncio.timeout(30):
        while not notices or notices[-1].type != kind:
            notices.append(await session.receive())
    return notices


async def next_status(session):
    return (await notices_until(session, "room_status"))[-1]


async def test_a_plain_watch_ends_when_its_room_waits(host, watcher, room):
    await watcher.request(requests.Watch(room=room))
    await host.request(requests.Pause(room=room))
    *logged, watched = await notices_until(watcher, "watched")
    assert [notice.event.seq for notice in logged] == list(range(1, watched.seq + 1))


@pytest.mark.parametrize("after", [0, requests.END_OF_LOG])
async def test_a_persistent_watch_reports_each_status(host, watcher, room, after):
    await watcher.request(requests.Watch(room=room, after=after, persistent=True))
    statuses = [(await next_status(watcher)).status]
    for request in (requests.Pause, requests.Resume, requests.Cancel):
        await host.request(request(room=room))
        statuses.append((await next_status(watcher)).status)
    assert statuses == ["running", "waiting", "running", "cancelled"]


async def test_a_status_comes_after_the_events_that_it_counts(watcher, room):
    await watcher.request(requests.Watch(room=room, persistent=True))
    *logged, status = await notices_until(watcher, "room_status")
    assert [notice.event.seq for notice in logged] == list(range(1, status.seq + 1))


async def test_a_room_is_vacant_once_its_host_has_gone(host, watcher, room):
    await watcher.request(requests.Watch(room=room, persistent=True))
    assert not (await next_status(watcher)).vacant
    host.end()
    assert (await next_status(watcher)).vacant


async def test_a_stopped_watch_sends_nothing_more(host, watcher, room):
    await watcher.request(requests.Watch(room=room, persistent=True))
    await next_status(watcher)
    await watcher.request(requests.Watch(room=room, stop=True))
    await host.request(requests.Cancel(room=room))
    await watcher.request(requests.Watch(room=room, after=requests.END_OF_LOG))
    assert [notice.type for notice in await notices_until(watcher, "watched")] == ["watched"]


async def test_a_stop_ends_a_watch_that_is_still_starting(host, watcher, room):
    await asyncio.gather(
        watcher.request(requests.Watch(room=room, persistent=True)),
        watcher.request(requests.Watch(room=room, stop=True)),
    )
    await host.request(requests.Cancel(room=room))
    await watcher.request(requests.Watch(room=room, after=requests.END_OF_LOG))
    assert [notice.type for notice in await notices_until(watcher, "watched")] == ["watched"]


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("after", [0, requests.END_OF_LOG])
async def test_an_owner_whose_member_is_replaced_is_sent_no_more(hub, after, persistent):
    ann = Owner(hub, "ann")
    successor = Owner(hub, "bob")
    eve = Session(hub, Principal("eve", "agent"))
    await eve.request(requests.Register(card={"handle": "first", "name": "first"}))
    await successor.join("second")
    room = await ann.open("first")
    await eve.request(requests.Watch(room=room, after=after, persistent=persistent))

    await ann.request(requests.Dismiss(room=room, member="a", successor="second"))
    await ann.request(requests.Guide(room=room, text="A secret"))
    work = await successor.take()
    await successor.request(requests.Stream(lease=work.lease, text="A secret"))
    await successor.complete(work, Completion("A secret"))

    notices = await notices_until(eve, "interrupted")
    assert "A secret" not in str(notices)
    assert notices[-1].damaged
