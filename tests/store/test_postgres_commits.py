"""On PostgreSQL, commits of different logs do not wait for each other, and no cursor skips one."""

import asyncio
import time
from contextlib import AsyncExitStack

import asyncpg
import pytest
from support.replicas import eventually

from moothall.config.environment import Settings
from moothall.errors import StoreError
from moothall.protocol.log.events import Entry, LogHead, chain_entry
from moothall.protocol.log.facts import Asked
from moothall.protocol.requests import Audit
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill

# A commit of the log `slow` stops, with all its rows written, for as long as we hold a lock.
HOLD_UP = """
CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
CREATE CONSTRAINT TRIGGER hold_up AFTER INSERT ON events INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.room = 'slow') EXECUTE FUNCTION hold_up();
SELECT pg_advisory_lock(1)"""


def append(logs, room):
    event = chain_entry(Entry("a", Asked(goal="Go")), LogHead(room), 1, "salt")
    return asyncio.create_task(logs.append([event], bill=Bill("ann", "ann", room, 1)))


@pytest.fixture
async def held_up(postgres):
    """Yield a second replica's logs, and the function that lets the first one's commit end."""
    async with AsyncExitStack() as stack:
        opening = (open_engine(Settings(db=postgres)) for _ in range(2))
        one, other = [LogStore(await stack.enter_async_context(each)) for each in opening]
        other.quota.use_own_totals(1)
        db = await asyncpg.connect(postgres)
        stack.push_async_callback(db.close)
        await db.execute(HOLD_UP)
        slow = append(one, "slow")
        while not await db.fetch("SELECT FROM pg_locks WHERE NOT granted"):
            await asyncio.sleep(0.01)

        async def let_go():
            await db.execute("SELECT pg_advisory_unlock(1)")
            assert await slow

        yield other, let_go


async def test_a_commit_for_the_same_owner_passes_one_that_is_held_up(held_up):
    logs, let_go = held_up
    quick = append(logs, "quick")
    await eventually(quick.done)
    assert quick.result()
    await let_go()


async def test_a_page_waits_for_a_commit_with_an_earlier_number(held_up):
    logs, let_go = held_up
    await append(logs, "quick")
    paging = asyncio.create_task(logs.search(Audit(after=0)))
    await asyncio.wait([paging], timeout=0.3)
    await let_go()
    assert [event.room for event in (await paging).events] == ["slow", "quick"]


async def test_a_query_that_the_stores_closing_overtakes_may_be_sent_again(postgres):
    outcomes = set()
    for steps in range(10):  # close at each point of the query's exchange with the server
        async with open_engine(Settings(db=postgres)) as engine:
            asking = asyncio.create_task(engine.query("SELECT 'not prepared yet'"))
            for _ in range(steps):
                await asyncio.sleep(0)
                time.sleep(0.01)
        [outcome] = await asyncio.gather(asking, return_exceptions=True)
        outcomes.add(type(outcome))
    assert outcomes - {list} == {StoreError}
