"""One asker's backlog does not hold up another."""

import pytest
from support.owners import Owner, serving
from support.replicas import eventually

from moothall import Completion
from moothall.errors import Refusal
from moothall.protocol import requests


@pytest.fixture
async def hub():
    async with serving(rooms=10) as [hub]:
        yield hub


def count_running(hub):
    return hub.dispatcher.running_rooms.total() + hub.cluster.running_elsewhere.total()


async def goals_in_turn(worker, count, move=None):
    goals = []
    for _ in range(count):
        work = await worker.take()
        goals.append(work.brief.goal)
        await worker.complete(work, move)
    return goals


async def test_askers_take_turns_through_any_replica_and_each_keeps_its_order(sql):
    async with serving(2) as (one, other):
        worker = Owner(one, "worker")
        await worker.join("a")
        for hub, name, count in ((one, "hog", 5), (other, "bob", 2), (other, "cy", 1)):
            for number in range(count):
                await Owner(hub, name).open("a", f"{name}{number}")
        await eventually(lambda: count_running(one) == 8)
        goals = await goals_in_turn(worker, 8)
    assert goals == ["hog0", "bob0", "cy0", "hog1", "bob1", "hog2", "hog3", "hog4"]


async def test_a_free_place_goes_to_whoever_has_least_in_hand(hub):
    await Owner(hub, "worker").join("a", capacity=2)
    for name, count in (("hog", 5), ("bob", 3)):
        for _ in range(count):
            await Owner(hub, name).open("a", name)
    quick = Owner(hub, "worker")
    await quick.join("a")
    assert await goals_in_turn(quick, 4) == ["bob", "bob", "bob", "hog"]


async def test_a_stream_of_newcomers_does_not_starve_a_backlog(hub):
    worker = Owner(hub, "worker")
    await worker.join("a")
    for _ in range(5):
        await Owner(hub, "hog").open("a", "hog")
    goals = []
    for number in range(6):
        await Owner(hub, f"new{number}").open("a", "new")
        goals += await goals_in_turn(worker, 1)
    assert goals[:3] == ["hog", "new", "hog"]


async def test_a_validator_is_shared_in_the_same_way(hub):
    author = Owner(hub, "author")
    validator = Owner(hub, "validator")
    await author.join("a")
    await validator.join("v", kind="validator")
    for name in ("hog", "hog", "hog", "hog", "bob"):
        await Owner(hub, name).open("a", name, validator="v")
        await goals_in_turn(author, 1)
    passes = Completion(data={"outcome": "pass", "reason": "Fine."})
    assert await goals_in_turn(validator, 3, passes) == ["hog", "bob", "hog"]


async def test_child_rooms_count_for_the_asker_at_the_top(hub):
    lead = Owner(hub, "lead")
    worker = Owner(hub, "worker")
    await lead.join("lead")
    await worker.join("a")
    await Owner(hub, "hog").open("lead")
    hogs = {"parent": (await lead.take()).lease, "share": 0.05}
    for _ in range(10):
        await lead.open("a", "hog", **hogs)
    with pytest.raises(Refusal, match="rooms=10"):
        await lead.open("a", "hog", **hogs)
    await Owner(hub, "bob").open("lead")
    await lead.open("a", "bob", parent=(await lead.take()).lease)
    assert await goals_in_turn(worker, 3) == ["hog", "bob", "hog"]


async def test_a_backlog_cannot_all_start_by_way_of_child_rooms(hub):
    lead = Owner(hub, "lead")
    worker = Owner(hub, "worker")
    hog = Owner(hub, "hog")
    await lead.join("lead")
    await worker.join("a")
    first = await hog.open("lead", "hog0")
    for goal in ("hog1", "hog2"):
        await hog.open("lead", goal)
    await lead.open("a", parent=(await lead.take()).lease)
    await Owner(hub, "bob").open("lead", "bob0")
    assert await goals_in_turn(lead, 1) == ["bob0"]
    await Owner(hub, "bob").open("lead", "bob1")
    assert await goals_in_turn(lead, 1) == ["bob1"]
    await hog.request(requests.Cancel(room=first))
    assert await goals_in_turn(lead, 2) == ["hog1", "hog2"]


async def test_full_agents_that_need_each_other_for_one_asker_do_not_deadlock(hub):
    one = Owner(hub, "one")
    other = Owner(hub, "other")
    await one.join("x")
    await other.join("y")
    for agent in "xyxy":
        await Owner(hub, "ann").open(agent, "top")
    leases = [(await owner.take()).lease for owner in (one, other)]
    await one.open("y", "deeper", parent=leases[0])
    await other.open("x", "deeper", parent=leases[1])
    assert [await goals_in_turn(owner, 1) for owner in (one, other)] == [["deeper"], ["deeper"]]


async def test_cancelled_work_leaves_the_queue(hub):
    worker = Owner(hub, "worker")
    bob = Owner(hub, "bob")
    await worker.join("a")
    for _ in range(2):
        await Owner(hub, "hog").open("a", "hog")
    await bob.request(requests.Cancel(room=await bob.open("a", "cancelled")))
    assert await goals_in_turn(worker, 2) == ["hog", "hog"]
    await bob.open("a", "bob")
    assert await goals_in_turn(worker, 1) == ["bob"]
