"""Appending to a log that another process appends to as well."""

import asyncio

import pytest

from moothall.config.environment import Settings
from moothall.errors import Refusal
from moothall.hub.logs.journal import Journal
from moothall.protocol.log.oversight import Stopped
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore


@pytest.fixture
async def logs():
    async with open_engine(Settings()) as engine:
        yield LogStore(engine)


class Counter:
    """Each fact holds the number of the facts that its writer had seen."""

    def __init__(self, logs):
        self.seen = []
        self.journal = Journal("hub", logs, lambda fact: self.seen.append(int(fact.reason)))

    async def count(self):
        await self.journal.record("hub", lambda: Stopped(reason=str(len(self.seen))))


async def test_a_writer_that_loses_the_race_decides_again_on_the_new_state(logs):
    counters = [Counter(logs) for _ in range(4)]
    await asyncio.gather(*(counter.count() for counter in counters * 3))
    for counter in counters:
        await counter.journal.catch_up()
        assert counter.seen == list(range(12))


async def test_a_refusal_stores_nothing(logs):
    def refuse():
        raise Refusal("invalid", "No.")

    with pytest.raises(Refusal, match="No"):
        await Counter(logs).journal.record("hub", refuse)
    assert await logs.read("hub") == []
