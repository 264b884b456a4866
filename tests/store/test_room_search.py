"""A search of rooms reads only the blocks that could match, and finds what a scan would."""

import pytest
from support.owners import Owner, serving

from moothall.protocol import requests
from moothall.store.tables import room_search

GOALS = ["Plan the Straße", "東京の天気", "plan a trip", "Fix bug 12", "trip over"] * 3


@pytest.fixture
async def asker(sql, monkeypatch):
    monkeypatch.setattr(room_search, "_ROOMS_PER_BLOCK", 4)
    async with serving() as [hub]:
        await Owner(hub, "bob").join("a")
        ann = Owner(hub, "ann", "admin")
        ann.hub = hub
        ann.rooms = {await ann.open("a", goal): goal for goal in GOALS}
        yield ann


async def search(asker, query, **more):
    return [room.room for room in await asker.request(requests.ListRooms(query=query, **more))]


async def test_parts_of_words_are_found_in_any_order_newest_first(asker):
    newest_first = list(reversed(asker.rooms))
    for query in (
        "TRIP plan",
        "strasse",
        "天気",
        "ann bug",
        "rip",
        "plan over",
        newest_first[9][2:9],
    ):
        texts = {room: f"{room} t ann {goal}".casefold() for room, goal in asker.rooms.items()}
        parts = query.casefold().split()
        expected = [room for room in newest_first if all(part in texts[room] for part in parts)]
        assert await search(asker, query) == expected
        assert await search(asker, query, limit=2) == expected[:2]
        if expected:
            assert await search(asker, query, before=expected[0]) == expected[1:]


async def test_a_second_search_that_matches_nothing_reads_only_the_newest_block(asker):
    await search(asker, "zebra")
    searcher = asker.hub.logs.indexes.search
    read = searcher._read
    blocks = []
    searcher._read = lambda block, conditions: blocks.append(block) or read(block, conditions)
    assert await search(asker, "giraffe") == []
    assert len(blocks) == 1


async def test_an_erased_rooms_words_are_forgotten(asker):
    room = await asker.open("a", "zebra")
    for _ in range(4):
        await asker.open("a")
    assert await search(asker, "zebra") == [room]
    await asker.request(requests.Cancel(room=room))
    await asker.request(requests.Erase(room=room))
    assert "zebra" not in repr(asker.hub.logs.indexes.search._full_blocks)
    assert await search(asker, "zebra") == []
