"""Child rooms: how they share their parent's budget, and stop, resume and ask with it."""

import asyncio

import pytest
from support.commands import write
from support.teams import ask, doing, hanging, run, saying

from moothall import Agent, Assign, Conclude, MoothallError, Team, checks
from moothall.errors import BudgetSpent
from moothall.protocol import requests
from moothall.protocol.work.spending import Usage
from moothall.testing import ScriptedModel


async def statuses():
    return {room.team: room.status for room in await ask(requests.ListRooms())}


def test_in_hierarchical_each_sub_team_works_in_a_child_room_on_the_parents_budget():
    def sub_team(name):
        worker = Agent("worker", model=ScriptedModel([f"{name} says"]))
        return Team(
            name,
            [saying(Assign({"worker": "do"}), Conclude()), worker],
            flow="centralized",
            checks=[],
        )

    lead = doing(lambda w: Conclude(w.prompt) if w.tasks else Assign({"x": "1", "y": "2"}), "lead")
    result, _ = run("hierarchical", lead, sub_team("x"), sub_team("y"))
    assert (result.answer, len(result.children)) == ("x says\n\ny says", 2)
    assert (result.usage.calls, result.usage_by["work"].calls) == (2, 2)


@pytest.mark.parametrize("sync", [True, False])
def test_a_function_opens_a_child_room_for_its_task(sync):
    helpers = Team("helpers", [lambda work: work.prompt.upper()], checks=[checks.Contains("SUB")])

    async def in_async(work):
        return (await helpers.run("sub goal", parent=work)).answer

    def in_sync(work):
        return helpers.run_sync("sub goal", parent=work).answer

    result, _ = run("qav", in_sync if sync else in_async)
    assert (result.answer, len(result.children)) == ("SUB GOAL", 1)


async def test_children_and_grandchildren_are_cancelled_with_their_parent():
    slow = hanging("slow")
    top = Team("top", [Team("middle", [Team("bottom", [slow], checks=[])], checks=[])], checks=[])
    events = []
    running = asyncio.create_task(top.run("Go", on_event=events.append))
    await asyncio.to_thread(slow.started.wait, 20)
    await ask(requests.Cancel(room=events[0].room))
    assert (await running).status == "cancelled"
    assert set((await statuses()).values()) == {"cancelled"}
    assert slow.stopped


async def test_a_child_is_cancelled_when_its_task_is():
    slow = hanging("slow")
    quick = doing(lambda work: slow.started.wait(20) and "won", "quick")
    team = Team("top", [Team("child", [slow], checks=[]), quick], flow="competitive", checks=[])
    assert (await team.run("Go")).answer == "won"
    assert await statuses() == {"top": "delivered", "child": "cancelled"}


async def test_a_child_stops_at_its_parents_turns_and_goes_on_when_that_is_resumed():
    author = saying("a", "b", "c", "yes")
    inner = Team("inner", [author], checks=[checks.Contains("yes")])
    outer = Team("outer", [inner], checks=[], budget={"turns": 3})
    stopped = await outer.run("Go")
    assert (stopped.status, len(author.seen)) == ("exhausted", 2)
    with pytest.raises(MoothallError, match="child room"):
        await inner.resume(stopped.children[0])
    resumed = await outer.resume(stopped.room, budget={"turns": 9})
    assert (resumed.answer, resumed.children, len(author.seen)) == ("yes", stopped.children, 4)


SPIN = {"spin": {"agent": "author", "next": "spin", "on_pass": "done", "max_visits": 2}}


async def spend(work):
    if work.context.models.allowance.tokens < 400:
        raise BudgetSpent("Too few tokens.")
    await work.context.models.record_call("draft", "m", Usage(calls=1, input_tokens=400))
    return work.prompt


@pytest.mark.parametrize(
    "inner",
    [
        lambda: Team("inner", [saying("a")], checks=[checks.Contains("z")], budget={"turns": 1}),
        lambda: Team("inner", [spend], checks=[], budget={"tokens": 100}),
        lambda: Team("inner", [saying("again")], steps=SPIN, checks=[]),
        lambda: Team("inner", [saying("a")], checks=[checks.Contains("z")], attempts=99),
    ],
)
def test_a_child_that_reaches_a_limit_of_its_own_or_the_kept_turn_only_fails_its_task(inner):
    lead = saying(Assign({"inner": "do"}), Conclude("without it"))
    assert run("hierarchical", lead, inner(), budget={"turns": 8})[0].answer == "without it"
    assert "ended as exhausted" in lead.seen[1].feedback


@pytest.mark.parametrize(("tokens", "done"), [(1000, 2), (20_000, 5)])
def test_child_rooms_of_one_piece_of_work_share_its_budget(tokens, done):
    helpers = Team("helpers", [spend], checks=[])

    async def fan_out(work):
        parts = (helpers.run("Same goal", inputs={"part": str(n)}, parent=work) for n in range(5))
        return sum(result.status == "delivered" for result in await asyncio.gather(*parts))

    result, _ = run("qav", fan_out, budget={"tokens": tokens})
    assert 0 < result.data <= done
    assert result.usage.tokens == 400 * result.data
    assert tokens < 2000 or result.data == done


async def test_nested_rooms_go_on_after_a_downtime_longer_than_their_seconds(skip_hours):
    slow = hanging("slow")
    team = None

    async def bottom(work):
        return "up" if slow.stopped else await slow(work)

    for name in ("bottom", "middle", "top"):
        team = Team(name, [team or bottom], checks=[])
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    await asyncio.to_thread(slow.started.wait, 20)
    running.cancel()
    await asyncio.wait([running])
    skip_hours(1)
    assert (await team.resume(events[0].room)).answer == "up"


def test_each_reply_reaches_the_child_that_asked_whatever_their_order():
    curious = Team("curious", [lambda work: work.ask(work.prompt)], checks=[])
    goals = ["city", "day"]

    async def both(work):
        goals.reverse()
        results = await asyncio.gather(*(curious.run(goal, parent=work) for goal in goals))
        return {goal: result.answer for goal, result in zip(goals, results, strict=True)}

    result = Team("t", [both], checks=[]).run_sync("Go", on_question=lambda q: q.text.upper())
    assert result.data == {"city": "CITY", "day": "DAY"}


async def test_a_childs_questions_reach_the_asker_at_the_top():
    inner = Team("inner", [lambda work: work.ask("One?") + work.ask("Two?")], checks=[])
    outer = Team("outer", [inner], checks=[])
    room = (await outer.run("Go")).room
    assert await statuses() == {"outer": "waiting", "inner": "waiting"}
    assert (await outer.resume(room, reply="a")).questions[0].text == "Two?"
    assert (await outer.resume(room, reply="b")).answer == "ab"


@pytest.mark.parametrize(("suffix", "why"), [("", "this very goal"), ("!", "limit depth=8")])
def test_a_team_that_calls_on_itself_is_stopped(suffix, why):
    async def again(work):
        try:
            return (await team.run(work.prompt + suffix, parent=work)).answer
        except MoothallError as refusal:
            return str(refusal)

    team = Team("t", [again], checks=[])
    assert why in team.run_sync("Go").answer


def test_a_team_file_can_hold_a_sub_team_or_name_its_file():
    write("f.py", "def echo(work):\n    return work.prompt\n")
    write("sub/team.yaml", "agents: {e: {python: '../f.py:echo'}}\nchecks: [contains: Go]\n")
    nested = "agents: {inline: {agents: {filed: {team: sub}}, checks: []}}\nchecks: []\n"
    assert Team.load(write("t.yaml", nested)).run_sync("Go").answer == "Go"


def test_a_team_file_cannot_name_itself_as_a_member():
    with pytest.raises(MoothallError, match="has itself as a member"):
        Team.load(write("loop.yaml", "agents: {again: {team: loop.yaml}}\n"))


def test_work_that_runs_at_once_shares_the_budget_and_starved_work_goes_on_alone():
    shares = []

    async def spender(work):
        shares.append(work.context.models.allowance.tokens)
        return await spend(work)

    lead = saying(Assign({"spender": list("abcd")}), Conclude("end"))
    result, _ = run("centralized", lead, spender, budget={"tokens": 1000})
    assert (shares[0], shares[-1]) == (250, 200)
    assert (result.status, result.usage.tokens) == ("exhausted", 800)
