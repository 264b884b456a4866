"""The view that the console shows: that it follows the fold, and what each reader gets of it."""

import pytest
from support.random_rooms import FLOW_NAMES, TEXTS, played_rooms
from support.teams import ask, events_of, saying

from moothall import Agent, Assign, Conclude, Team, checks
from moothall.protocol import requests
from moothall.protocol.views.room_view import RoomView
from moothall.rules.views.readers import OVERSEER, OwnerReader
from moothall.rules.views.room_view import RoomViewBuilder, overview_with_history
from moothall.testing import ScriptedModel


@pytest.fixture(params=FLOW_NAMES)
def rooms(request):
    return played_rooms(request.param)[::12]


def overview(events, reader=OVERSEER):
    builder = RoomViewBuilder()
    builder.add(events)
    return builder.overview(reader)


def test_the_history_gives_the_view_after_each_event(rooms):
    for played in rooms[:3]:
        history = overview_with_history(played.events, OVERSEER).history
        merged = {}
        for seq, (changes, room) in enumerate(zip(history, played.states, strict=True), start=1):
            merged |= changes
            assert (merged["seq"], merged["status"]) == (seq, room.status)
            assert (merged["turns"], merged["elapsed"]) == (room.all_turns, room.elapsed)
            leased = [job.number for job in room.jobs.values() if job.holder]
            assert [job["work"] for job in merged["working"]] == leased
        assert RoomView.model_validate(merged) == overview(played.events).view


def test_each_lease_has_a_span_that_is_open_for_as_long_as_it_is_held(rooms):
    for played in rooms:
        seen = overview(played.events)
        leases = [(event.actor, event.time) for event in played.events if event.kind == "leased"]
        assert [(span.member, span.start) for span in seen.spans] == leases
        still_open = [span.member for span in seen.spans if span.end is None]
        assert sorted(still_open) == sorted(job.member for job in seen.view.working)


def test_the_members_usage_adds_up_to_the_rooms(rooms):
    for played in rooms:
        by_member = overview(played.events).view.usage_by_member
        assert sum(usage.tokens for usage in by_member.values()) == played.room.usage.tokens


def test_a_view_holds_nobodys_words(rooms):
    for played in rooms:
        shown = overview(played.events).model_dump_json()
        assert [text for text in TEXTS if text in shown] == []


def test_a_members_owner_is_shown_neither_the_charter_nor_other_members(rooms):
    for played in rooms:
        everything = overview(played.events)
        seen = overview(played.events, OwnerReader(frozenset("a")))
        assert (seen.view.budget, seen.view.steps, list(seen.view.members)) == (None, [], ["a"])
        assert seen.spans == [span for span in everything.spans if span.member == "a"]
        assert {job.member for job in seen.view.working} | set(seen.view.usage_by_member) <= {"a"}


async def test_a_child_rooms_usage_goes_to_the_member_that_opened_it():
    inner = Team("inner", [Agent("worker", model=ScriptedModel(["Done"]))], checks=[])
    lead = saying(Assign({"inner": "Do it"}), Conclude(), name="lead")
    result = await Team("t", [lead, inner], flow="hierarchical", checks=[]).run("Go")
    view = overview(await events_of(result.room)).view
    assert result.usage.calls == 1
    assert view.usage_by_member == {"inner": result.usage}
    assert {name: task.status for name, task in view.tasks.items()} == {"inner": "done"}


async def test_erasing_leaves_a_view_with_only_the_status_and_the_cost():
    author = Agent("a", model=ScriptedModel(["yes"]))
    result = await Team("t", [author], checks=[checks.Contains("yes")]).run("Go")
    builder = RoomViewBuilder()
    builder.add(await events_of(result.room))
    await ask(requests.Erase(room=result.room))
    events = await events_of(result.room)
    builder.add(events[builder.seq :])

    erased = builder.overview(OVERSEER)
    assert erased == overview(events)
    assert (erased.spans, erased.view.members, erased.view.budget) == ([], {}, None)
    assert erased.view.status == "delivered"
    assert erased.view.usage_by == result.usage_by
