"""A long work with tools: its limits, its stalls, and the calls that run at once."""

import asyncio
import json
from itertools import count, cycle

import pytest
from support.provider import Answer
from support.teams import run

from moothall import Agent, Team, Work, tools
from moothall.agents.llm import budget_watch
from moothall.testing import ScriptedModel, Use


def step(n: int) -> str:
    """Take a step."""
    if n < 0:
        raise ValueError(f"There is no step {n}.")
    return f"Took step {n}"


@pytest.mark.parametrize("way", ["native", "menu", "react"])
def test_rounds_have_no_fixed_limit(way):
    uses = [{"thought": "", "tool": "step", "arguments": {"n": n}} for n in range(20)]
    replies = [*uses, {"thought": "", "tool": "none"}, "Done"]
    if way == "native":
        replies = [*(Use("step", n=n) for n in range(20)), "Done"]
    model = {"name": "m", "backend": ScriptedModel(replies), "tool_calls": way != "menu"}
    strategy = "react" if way == "react" else "direct"
    result, log = run("qav", Agent("a", model=model, tools=[step], strategy=strategy))
    assert result.answer == "Done"
    assert len(log.of("observed")) == 20


@pytest.mark.parametrize(
    ("steps", "warned_after", "ended_after", "reason"),
    [
        (cycle([1]), 4, 7, "repeated earlier calls"),
        (cycle([1, 2, 3]), 6, 9, "repeated earlier calls"),
        (count(-1, -1), 8, 16, "in a row failed"),
    ],
)
def test_a_model_that_gets_nowhere_is_warned_and_then_stopped(
    steps, warned_after, ended_after, reason
):
    model = ScriptedModel(Use("step", n=n) for n in steps)
    result, _ = run("qav", Agent("a", model=model, tools=[step]))
    assert result.status == "failed"
    assert reason in result.reason
    assert len(model.prompts) == ended_after
    warned = ["Try another way" in prompt for prompt in model.prompts]
    assert warned.index(True) == warned_after


def test_a_cycle_that_is_longer_than_the_window_is_stopped_too():
    def page(n: int) -> str:
        return f"{n} " * 1400

    script = ScriptedModel(Use("page", n=n % 6) for n in range(60))
    model = {"name": "m", "backend": script, "context": 6000}
    result, _ = run("qav", Agent("a", model=model, tools=[page]), budget={"tokens": 10**7})
    assert "repeated earlier calls" in result.reason
    assert "removed to make room" in script.prompts[-1]


def test_a_stopped_model_can_go_on_when_its_room_is_resumed():
    model = ScriptedModel([*[Use("step", n=1)] * 7, "Done"])
    team = Team("t", [Agent("a", model=model, tools=[step])], checks=[])
    stopped = team.run_sync("Go")
    assert stopped.status == "failed"
    assert asyncio.run(team.resume(stopped.room)).answer == "Done"


def test_the_same_call_is_no_stall_while_its_outcome_or_what_lies_between_changes():
    pages = count()

    def next_page() -> int:
        return next(pages)

    retests = [use for n in range(1, 9) for use in (Use("step", n=n), Use("step", n=0))]
    model = ScriptedModel([*[Use("next_page")] * 8, *retests, "Done"])
    assert run("qav", Agent("a", model=model, tools=[step, next_page]))[0].answer == "Done"
    assert "Try another way" not in model.prompts[-1]


def works_until_told(numbers):
    def answer(body):
        size = len(json.dumps(body)) // 4
        if "nearly spent" in json.dumps(body["messages"][-1]):
            return Answer("What I have", tokens=(size, 20))
        return Answer(calls=[("step", json.dumps({"n": next(numbers)}))], tokens=(size, 20))

    return answer


@pytest.mark.parametrize("budget", [{"tokens": 20_000}, {"usd": 0.05}])
def test_a_model_is_told_in_time_that_the_budget_ends(provider, budget):
    provider.will(works_until_told(count()))
    model = provider.model(price={"input": 3, "output": 3})
    result, _ = run("qav", Agent("a", model=model, tools=[step]), budget=budget)
    assert result.answer == "What I have"
    assert result.usage.tokens > 7000


def test_a_model_is_told_in_time_that_the_seconds_end(provider, monkeypatch):
    real = budget_watch.time.monotonic

    class Clock:
        def monotonic():
            return real() + 100 * len(provider.requests)

    monkeypatch.setattr(budget_watch, "time", Clock)
    provider.will(works_until_told(count()))
    result, _ = run("qav", Agent("a", model=provider.model(), tools=[step]))
    assert result.answer == "What I have"
    assert 5 < len(provider.requests) < 10


def test_a_model_is_told_when_the_budget_has_been_raised():
    def reply(prompt):
        return "Done" if "enough budget again" in prompt else Use("step", n=next(numbers))

    numbers = count()
    agent = Agent("a", model=ScriptedModel(cycle([reply])), tools=[step])
    team = Team("t", [agent], checks=[], budget={"tokens": 4000})
    spent = team.run_sync("Go")
    assert spent.status == "exhausted"
    assert asyncio.run(team.resume(spent.room, budget={"tokens": 100_000})).answer == "Done"


def test_calls_run_at_once_and_their_outcomes_keep_the_order_of_the_calls():
    ended = [asyncio.Event() for _ in range(3)]

    async def last_first(n: int) -> str:
        if n < 2:
            await asyncio.wait_for(ended[n + 1].wait(), 60)
        ended[n].set()
        return f"<{n}>"

    model = ScriptedModel([[Use("last_first", n=n) for n in range(3)], "Done"])
    run("qav", Agent("a", model=model, tools=[last_first]))
    assert model.prompts[1].endswith("<0>\n<1>\n<2>")


def test_an_exclusive_call_waits_for_those_before_it_and_holds_up_those_after():
    happened = []

    async def act(n: int) -> None:
        happened.append(f"start {n}")
        await asyncio.sleep(0.01)
        happened.append(f"end {n}")

    alone = tools.Function(act, name="alone", exclusive=True)
    calls = [Use("act", n=1), Use("act", n=2), Use("alone", n=3), Use("act", n=4)]
    run("qav", Agent("a", model=ScriptedModel([calls, "Done"]), tools=[act, alone]))
    assert happened[4:] == ["start 3", "end 3", "start 4", "end 4"]


def test_a_question_interrupts_no_call_beside_it():
    sent = []

    async def send(to: str) -> str:
        await asyncio.sleep(0.05)
        sent.append(to)
        return "Sent"

    async def colour(work: Work, thing: str) -> str:
        return work.ask(f"Colour of {thing}?")

    calls = [Use("colour", thing="sky"), Use("send", to="ann"), Use("colour", thing="sun")]
    model = ScriptedModel([[*calls, Use("pay", to="bob")], "Done"])
    pay = tools.Function(send, name="pay", approval=True)
    replies = {"Colour of sky?": "Blue", "Colour of sun?": "Gold"}
    asked = []

    def reply(question):
        asked.append(question.text)
        return replies.get(question.text, "yes")

    Team("t", [Agent("a", model=model, tools=[send, colour, pay])], checks=[]).run_sync(
        "Go", on_question=reply
    )
    assert len(asked) == 3
    assert sent == ["ann", "bob"]
    assert model.prompts[1].endswith("Blue\nSent\nGold\nSent")


def test_under_redact_a_call_with_an_address_of_the_models_own_is_made_once():
    sent = []

    def send(to: str) -> str:
        sent.append(to)
        return "Sent"

    model = ScriptedModel(
        [Use("send", to="help@example.org"), Use("ask_the_asker", question="So?"), "Done"]
    )
    team = Team(
        "t", [Agent("a", model=model, tools=[send, tools.Ask()])], checks=[], redact=["email"]
    )
    assert team.run_sync("Go", on_question=lambda question: "Fine").answer == "Done"
    assert sent == ["help@example.org"]


async def test_after_a_crash_the_asker_decides_about_each_interrupted_call():
    entered = []
    all_inside = asyncio.Event()

    async def pay(to: str) -> str:
        entered.append(to)
        if len(entered) == 2:
            all_inside.set()
        return "Paid" if len(entered) > 2 else await asyncio.Event().wait()

    model = ScriptedModel([[Use("pay", to="ann"), Use("pay", to="bob")], "Done"])
    team = Team("t", [Agent("a", model=model, tools=[pay])], checks=[])
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    await all_inside.wait()
    running.cancel()
    await asyncio.wait([running])

    def reply(question):
        return "It went" if 'during pay({"to": "ann"})' in question.text else "yes"

    assert (await team.resume(events[0].room, on_question=reply)).answer == "Done"
    assert entered[2:] == ["bob"]
