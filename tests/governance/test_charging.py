"""A model call counts from when it is sent, and is charged once, however its work ends."""

import asyncio
import socket

import pydantic_ai
import pytest
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from support.commands import finish, write
from support.governance import enact
from support.machine import until
from support.provider import Answer
from support.teams import ask, doing, saying

from moothall import Agent, MoothallError, Team, checks
from moothall.protocol import requests
from moothall.protocol.work.spending import Cost

PRICE = {"input": 1000, "output": 2000}
GOAL = "Agree. " + "word " * 800
SOON = {"retry-after-ms": "1"}


def team(provider, name="t", settings=None, **options):
    model = provider.model(price=PRICE, settings=settings or {})
    return Team(name, [Agent("a", model=model)], **{"checks": []} | options)


def team_file(provider, budget="{}"):
    model = f"{{name: m, base_url: '{provider.url}', price: {PRICE}}}"
    return write("t.yaml", f"model: {model}\nagents: {{a: Agree}}\nchecks: []\nbudget: {budget}")


def spent_today(sql):
    """Return the tokens and the dollars that count against the daily limit."""
    [[tokens, usd]] = sql("SELECT sum(tokens), sum(usd) FROM spending")
    return tokens, pytest.approx(usd)


async def sent(provider, count):
    await asyncio.to_thread(until, lambda: len(provider.requests) >= count)


async def top_room():
    return next(room for room in await ask(requests.ListRooms()) if not room.parent)


def test_a_call_that_completes_is_charged_once_at_its_real_figure(provider, sql):
    provider.will("yes")
    usage = Team("top", [team(provider)], checks=[]).run_sync(GOAL).usage
    assert (usage.cost, usage.estimate) == (Cost(calls=1, tokens=120, usd=0.14), None)
    assert not usage.estimated
    assert spent_today(sql) == (120, 0.14)


@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_a_call_that_is_refused_costs_nothing(provider, status):
    provider.will(Answer(status=status, headers=SOON))
    result = team(provider).run_sync(GOAL)
    assert result.status == "failed"
    assert result.usage.cost == Cost()
    assert not result.usage.estimated


def test_a_call_that_reaches_nobody_costs_nothing():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        model = {"name": "m", "base_url": url, "settings": {"max_retries": 0}}
        assert Team("t", [Agent("a", model=model)], checks=[]).run_sync("Go").usage.calls == 0


def test_each_try_that_times_out_is_charged_and_each_refusal_is_not(provider, sql):
    provider.will(Answer(hang=True), Answer(status=429, headers=SOON), "yes")
    usage = team(provider, settings={"timeout": 1}).run_sync(GOAL).usage
    assert (len(provider.requests), usage.calls, usage.estimate.calls) == (3, 2, 1)
    assert usage.cost - usage.estimate == Cost(calls=1, tokens=120, usd=0.14)
    assert spent_today(sql) == (usage.tokens, usage.usd)


def test_retries_stop_at_the_budget(provider):
    provider.will(Answer(hang=True))
    hasty = {"timeout": 0.5, "max_retries": 9}
    result = team(provider, settings=hasty, budget={"tokens": 3500}).run_sync(GOAL)
    assert (result.limit, len(provider.requests), result.usage.calls) == ("tokens", 2, 2)


async def test_a_cancel_charges_the_calls_of_every_member_and_child_room(provider, sql):
    provider.will(Answer(hang=True))
    nested = Team("middle", [team(provider, "bottom")], checks=[])
    members = [nested, Agent("b", model=provider.model(price=PRICE))]
    running = asyncio.create_task(Team("top", members, flow="competitive", checks=[]).run(GOAL))
    await sent(provider, 2)
    room = await top_room()
    assert room.usage.estimate.calls == 2
    await ask(requests.Cancel(room=room.room))
    usage = (await running).usage
    assert usage.calls == 2
    assert usage.estimate == usage.cost
    assert usage.tokens > 3000
    assert spent_today(sql) == (usage.tokens, usage.usd)


async def test_a_rival_that_is_stopped_is_charged_before_the_room_delivers(provider):
    provider.will(Answer(hang=True))
    quick = doing(lambda work: until(lambda: provider.requests) and "won", "quick")
    result = await Team("top", [team(provider), quick], flow="competitive", checks=[]).run(GOAL)
    assert (result.answer, result.usage.estimate.calls, result.models) == ("won", 1, [])


async def test_a_judge_that_is_paused_is_charged_to_checking(provider):
    provider.will(Answer(hang=True))
    judged = Team("t", [saying("x")], model=provider.model(), checks=[checks.Judge()])
    running = asyncio.create_task(judged.run("Go"))
    await sent(provider, 1)
    room = (await top_room()).room
    await ask(requests.Pause(room=room))
    await ask(requests.Cancel(room=room))
    assert (await running).usage_by["checking"].estimate.calls == 1


async def test_the_estimate_keeps_up_with_a_long_reply(provider):
    provider.will(Answer("a" * 20_000 + "b" * 20_000, breaks_off=True, stalls=True))
    streamed = asyncio.Event()
    running = asyncio.create_task(
        team(provider, budget={"usd": 100}).run(
            "Go", on_event=lambda event: hasattr(event, "text") and streamed.set()
        )
    )
    await streamed.wait()
    await ask(requests.Cancel(room=(await top_room()).room))
    assert 5000 <= (await running).usage.output_tokens <= 10_010


@pytest.mark.parametrize("budget", ["{tokens: 3500}", "{usd: 4.5}"])
def test_crashing_and_resuming_cannot_spend_past_a_budget(provider, spawn, sql, budget):
    provider.will(Answer(hang=True))
    process = spawn("run", team_file(provider, budget), GOAL)
    for calls in (1, 2):
        until(lambda: len(provider.requests) == calls)  # noqa: B023
        process.kill()
        process.wait()
        room = asyncio.run(top_room())
        assert room.usage.estimate.calls == calls
        process = spawn("resume", room.room)
    assert "budget" in finish(process).stderr
    room = asyncio.run(top_room())
    assert (room.status, room.usage.calls, len(provider.requests)) == ("exhausted", 2, 2)
    assert spent_today(sql) == (room.usage.estimate.tokens, room.usage.usd)


def test_rooms_that_crash_and_are_left_count_towards_the_day(provider, spawn):
    provider.will(Answer(hang=True))
    enact("daily: {tokens: 1000}")
    process = spawn("run", team_file(provider), GOAL)
    until(lambda: provider.requests)
    process.kill()
    with pytest.raises(MoothallError, match=r"`daily\.tokens`"):
        team(provider).run_sync(GOAL)


def test_a_call_whose_lease_is_lost_is_charged(provider, serve):
    provider.will(Answer(hang=True), "yes")
    hub = serve("--lease-seconds", 1)
    first = hub.join(team_file(provider))
    room = hub.http().post("/rooms", json={"team": "t", "goal": GOAL}).json()["room"]
    until(lambda: provider.requests)
    first.kill()
    hub.join("t.yaml")
    usage = hub.http().get(f"/rooms/{room}?wait=30").json()["usage"]
    assert (usage["calls"], usage["estimate"]["calls"]) == (2, 1)


async def test_another_frameworks_agent_is_charged_for_the_call_that_it_had_in_flight(provider):
    server = OpenAIProvider(base_url=provider.url, api_key="none")
    guest = pydantic_ai.Agent(OpenAIChatModel("served", provider=server), name="guest")
    provider.will("yes", Answer(hang=True))
    whole = (await Team("t", [guest], checks=[]).run(GOAL)).usage
    assert (whole.calls, whole.tokens, whole.estimate) == (1, 120, None)
    running = asyncio.create_task(Team("t", [guest], checks=[]).run(GOAL))
    await sent(provider, 2)
    await ask(requests.Cancel(room=(await top_room()).room))
    assert (await running).usage.estimate.tokens > 1000
