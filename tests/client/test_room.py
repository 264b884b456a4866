"""`RoomHandle` opens, follows, replies to and resumes a room."""

import asyncio

import pytest
from support.governance import enact, running, send_request
from support.machine import until
from support.teams import doing, events_of

from moothall import Agent, Team
from moothall.client.room import RoomCallbacks, RoomHandle
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked
from moothall.teams.run.connect import connect
from moothall.teams.run.start import prepare_team
from moothall.testing import ScriptedModel, Use


@pytest.fixture
async def client():
    """A client whose `sent` lists the requests that it has made."""
    async with connect() as client:
        client.sent = []
        request = client.hub.request
        client.hub.request = lambda message: client.sent.append(message) or request(message)
        yield client


async def open_room(client, author, **callbacks):
    """Return a new room's handle, and the worker of its one member."""
    team = Team("t", [author], checks=[]).loaded
    charter, worker = await prepare_team(team, [], team.build_resources(None))
    request = requests.Open(key="key", charter=charter, asked=Asked(goal="Go"))
    return await RoomHandle.open(client, request, RoomCallbacks(**callbacks)), worker


def asking_twice():
    return doing(lambda work: work.ask("First?") + work.ask("Second?"), "a")


async def test_a_follower_hears_each_event_once_across_its_replies(client):
    heard = []
    callbacks = {"on_event": heard.append, "on_question": lambda question: question.text[0]}
    room, worker = await open_room(client, asking_twice(), **callbacks)
    assert (await room.follow(worker)).answer == "FS"
    assert heard == await events_of(room.id)


async def test_one_watch_lasts_through_every_wait(client):
    room, worker = await open_room(client, asking_twice(), on_question=lambda question: "x")
    await room.follow(worker)
    assert [sent.stop for sent in client.sent if sent.type == "watch"] == [False, True]


async def test_a_question_that_nobody_here_answers_leaves_the_room_waiting(client):
    room, worker = await open_room(client, asking_twice())
    result = await room.follow(worker)
    assert (result.status, result.questions[0].text) == ("waiting", "First?")
    assert client.sent[-1] == requests.Watch(room=room.id, stop=True)


async def test_following_ends_at_a_pause(client):
    room, worker = await open_room(client, asking_twice())
    await client.hub.request(requests.Pause(room=room.id))
    result = await room.follow(worker)
    assert (result.status, result.paused) == ("waiting", True)


async def test_a_host_can_stay_through_a_pause(client):
    async def author(work):
        if not paused.is_set():
            await asyncio.shield(client.hub.request(requests.Pause(room=work.room)))
            await asyncio.Future()
        return "done"

    paused = asyncio.Event()
    room, worker = await open_room(
        client, author, on_event=lambda event: event.kind == "paused" and paused.set()
    )
    following = asyncio.create_task(room.follow(worker, through_pauses=True))
    await paused.wait()
    await client.hub.request(requests.Resume(room=room.id))
    assert (await following).answer == "done"


@pytest.mark.parametrize("hub_wide", [False, True])
async def test_a_reply_that_is_written_during_a_pause_is_sent_after_it(client, hub_wide):
    asked = []

    async def pause_first(question):
        asked.append(question.text)
        if len(asked) == 1:
            await client.hub.request(requests.Stop() if hub_wide else requests.Pause(room=room.id))
        return question.text[0]

    room, worker = await open_room(client, asking_twice(), on_question=pause_first)
    following = asyncio.create_task(room.follow(worker, through_pauses=True))
    await asyncio.wait([following], timeout=0.3)
    lifting = requests.Stop(lift=True) if hub_wide else requests.Resume(room=room.id)
    await client.hub.request(lifting)
    assert ((await following).answer, asked) == ("FS", ["First?", "Second?"])


async def test_a_reply_to_a_room_that_was_cancelled_meanwhile_gives_its_result(client):
    async def cancel_first(question):
        await room.cancel()
        return "late"

    room, worker = await open_room(client, asking_twice(), on_question=cancel_first)
    assert (await room.follow(worker)).status == "cancelled"


async def test_events_end_at_a_wait_unless_asked_to_go_through(client):
    room, worker = await open_room(client, asking_twice())
    await room.follow(worker)
    assert [event.kind async for event in room.events()][-1] == "waiting"

    kinds = []
    async for event in room.events(through_waits=True):
        kinds.append(event.kind)
        if event.kind == "waiting":
            await room.cancel()
    assert kinds[-2:] == ["waiting", "ended"]


def test_a_child_room_is_resumed_only_when_it_needs_that():
    def pay() -> str:
        return "paid"

    enact("approvals: [{tools: pay}]")
    clerk = Agent("clerk", model=ScriptedModel([Use("pay"), "Paid"]), tools=[pay])
    closer = doing(lambda work: work.ask("Anything else?"), "closer")
    steps = {
        "pay": {"agent": "clerk", "on_pass": "close"},
        "close": {"agent": "closer", "on_pass": "done"},
    }
    outer = Team("t", [Team("inner", [clerk, closer], steps=steps, checks=[])], checks=[])
    with running(outer, on_question=lambda question: "No") as (_, result):
        child = until(lambda: send_request(requests.ListRooms(status="waiting")))[0].room
        send_request(requests.Approve(room=child, question=1, approves=True), "ann")
        assert result().answer == "No"
    kinds = [event.kind for event in send_request(requests.ReadEvents(room=child))]
    # After the approval, when the parent's work comes back with the reply, and after the reply.
    assert kinds.count("resumed") == 3
