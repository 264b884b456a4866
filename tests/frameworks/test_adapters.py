"""Each framework is really installed, and talks to a scripted model server on loopback."""

import asyncio
import json
import runpy
import time
from pathlib import Path

import pytest
from support.commands import moothall_json
from support.machine import until
from support.provider import Answer
from support.teams import ask, doing

import moothall
from moothall import Team, checks
from moothall.protocol import requests
from moothall.teams.spec.members import as_local_member
from moothall.testing import ScriptedModel

ROOT = Path(__file__).parents[2]
APPS = Path(__file__).with_name("apps")
CREWAI = ROOT / "build" / "crewai"
CARDS = {
    "langchain:agent": ("poet", ""),
    "langchain:graph": ("CompiledStateGraph", ""),
    "langchain:chain": ("RunnableSequence", ""),
    "crewai:agent": ("poet", "Writes verse"),
    "crewai:crew": ("poet", "Writes verse"),
    "crewai:fixed": ("fixed", "Writes verse"),
    "ag2:agent": ("poet", "Writes verse"),
    "autogen:agent": ("poet", "Writes verse"),
    "autogen:team": ("poet", "Writes verse"),
    "agent_framework:agent": ("poet", "Writes verse"),
    "agent_framework:workflow": ("poet", "Writes verse"),
    "agent_framework:wrapped": ("poet", "Writes verse"),
    "langchain:rewriter": ("CompiledStateGraph", ""),
    "pydantic_ai:agent": ("poet", "Writes verse"),
    "openai_agents:agent": ("poet", "Writes verse"),
    "smolagents:agent": ("poet", "Writes verse"),
    "llama_index:agent": ("poet", "Writes verse"),
    "llama_index:workflow": ("poet", "Writes verse"),
}
NOT_CUT_OFF = ("smolagents:agent", "langchain:rewriter", "crewai:crew", "crewai:fixed")
"""The first two call from a thread. The others are killed just as `crewai:agent` is."""


def load(which):
    from moothall.adapters.loader import load_entry

    framework, name = which.split(":")
    file = APPS / f"with_{framework}.py"
    if framework == "crewai":
        return load_entry("", {"python": f"{file}:{name}", "interpreter": CREWAI}, Path())
    return runpy.run_path(str(file))[name]


def saying(which, text):
    if which.startswith("smolagents"):
        return Answer(calls=[("final_answer", json.dumps({"answer": text}))])
    return Answer(text)


@pytest.mark.parametrize("which", CARDS)
async def test_an_adapted_agent_keeps_its_card_repairs_a_draft_and_is_billed(which, provider):
    agent = load(which)
    card = as_local_member(agent).card
    assert (card.name, card.description) == CARDS[which]

    provider.will(saying(which, "Roses"), saying(which, "Violets"))
    team = Team("t", [agent], checks=[checks.Contains("Violets")])
    result = await team.run("Write about {gardens}")
    assert result.answer == "Violets", result.reason
    assert result.attempts == 2
    first, second = (json.dumps(request.body["messages"]) for request in provider.requests)
    assert "Write about {gardens}" in first
    assert json.dumps(result.verdicts[0].reason)[1:-1] in second
    used = result.usage
    assert used.input_tokens == 200
    assert used.output_tokens == 40
    assert not used.estimated
    assert used.usd > 0 or which.startswith("agent_framework:w")

    await team.run("Write about the sea")
    assert "gardens" not in str(provider.requests[-1].body), "one room's talk reached another"


@pytest.mark.parametrize("which", [which for which in CARDS if which not in NOT_CUT_OFF])
async def test_cancel_ends_an_agents_call_and_leaves_it_usable(which, provider):
    provider.will(Answer(hang=True), saying(which, "Roses"))
    team = Team("t", [load(which)], checks=[])
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    await asyncio.to_thread(until, lambda: provider.requests)
    await ask(requests.Cancel(room=events[0].room))
    assert (await running).status == "cancelled"
    assert await asyncio.to_thread(provider.hung_up.wait, 30)
    assert (await team.run("Go")).answer == "Roses"


@pytest.mark.parametrize(
    "which", ["smolagents:agent", "pydantic_ai:agent", "langchain:agent", "langchain:threaded"]
)
def test_a_spent_budget_stops_an_agent_that_loops(which, provider):
    provider.will(Answer(calls=[("nothing", "{}")], tokens=(4000, 20)))
    result = Team("t", [load(which)], checks=[], budget={"tokens": 3000}).run_sync("Go")
    assert result.status == "exhausted", result.reason
    assert result.limit == "tokens"
    time.sleep(0.5)
    calls = len(provider.requests)
    time.sleep(0.5)
    assert len(provider.requests) == calls < 10


@pytest.mark.parametrize("which", ["smolagents", "pydantic_ai", "openai_agents"])
def test_the_calls_of_an_agent_that_it_delegates_to_are_counted(which, provider):
    given = json.dumps({"input" if which == "openai_agents" else "task": "Write"})
    provider.will(Answer(calls=[("poet", given)]), saying(which, "Roses"))
    result = Team("t", [load(f"{which}:manager")], checks=[]).run_sync("Go")
    assert result.answer == "Roses"
    assert len(provider.requests) == 3
    assert result.usage.tokens == 360


def test_a_code_agents_variables_do_not_reach_the_next_room(provider):
    first = "pay = 'private'; final_answer('ok')"
    second = "final_answer(pay)"
    provider.will(*(f"<code>{code}</code>" for code in (first, second, "final_answer('none')")))
    team = Team("t", [load("smolagents:coder")], checks=[])
    assert [team.run_sync("Go").answer for _ in range(2)] == ["ok", "none"]


def test_a_writer_and_a_critic_give_the_writers_text_also_after_an_error(provider):
    team = Team("t", [load("autogen:pair")], checks=[])
    provider.will("Roses", Answer("No", status=400))
    assert "Traceback" not in team.run_sync("Go").reason
    provider.will("Roses", "Add violets.", "Violets", "Lovely. APPROVE")
    assert team.run_sync("Go").answer == "Violets"


def test_an_input_fills_the_field_of_its_name(provider):
    provider.will("Roses")
    Team("t", [load("langchain:chain")], checks=[]).run_sync("Rhyme", inputs={"topic": "cats"})
    assert provider.requests[0].body["messages"][0]["content"].startswith("Be brief. cats")


def test_an_adapted_agent_with_a_model_takes_turns(provider):
    provider.will("Tides are the moon's doing.")
    model = ScriptedModel([lambda p: {"move": "conclude", "text": p.split("on it:\n")[1][:27]}])
    members = [doing(lambda work: "Why?", "asker"), moothall.adapt(load("ag2:agent"), model=model)]
    result = Team("t", members, flow="round_robin", checks=[]).run_sync("Explain tides")
    assert result.answer == "Tides are the moon's doing."
    assert "[asker] Why?" in str(provider.requests[0].body)


def test_an_adapted_agent_can_be_the_validator(provider):
    provider.will('{"reason": "Dull.", "outcome": "reject"}')
    critic = checks.Agent(load("pydantic_ai:agent"))
    result = Team("t", [doing(lambda work: "Hi", "a")], checks=[critic], attempts=1).run_sync("Go")
    assert result.status == "rejected"
    assert result.verdicts[0].reason == "Dull."


def test_the_example_puts_three_frameworks_in_three_processes_into_one_room(serve, provider):
    example = ROOT / "examples" / "frameworks"
    hub = serve()
    provider.will("Tides turn twice a day.", "The tide turns twice.", "Tides turn.")
    joined = [
        hub.join(f"{example / 'researcher.py'}:researcher"),
        hub.join(f"{example / 'writer.py'}:writer", "--interpreter", CREWAI),
        hub.join(f"{example / 'editor.py'}:editor"),
    ]
    result = moothall_json("run", example, "Tides", env=hub.env("ann", "asker"))
    assert result["answer"] == "Tides turn."
    assert result["assurance"] == ["rule"]
    assert [draft["author"] for draft in result["drafts"]] == ["researcher", "writer", "editor"]
    assert "Tides turn twice a day." in str(provider.requests[1].body)
    assert len({process.pid for process in joined}) == 3
    assert result["usage"]["calls"] == 3


@pytest.mark.parametrize("which", [which for which in CARDS if which.endswith(":agent")])
async def test_an_adapted_agents_reasoning_is_left_out(which, provider):
    provider.will(saying(which, "Violets, maybe.\n</think>\nRoses"))
    assert (await Team("t", [load(which)], checks=[]).run("Go")).answer == "Roses"


@pytest.mark.parametrize(
    "which",
    [
        "langchain:agent",
        "langchain:chain",
        "crewai:agent",
        "ag2:agent",
        "pydantic_ai:agent",
        "agent_framework:agent",
        "agent_framework:workflow",
        "llama_index:agent",
    ],
)
async def test_a_reply_that_was_cut_off_is_not_an_adapted_agents_answer(which, provider):
    provider.will(Answer("Roses are", finish="length"), "Violets")
    result = await Team("t", [load(which)], checks=[]).run("Go")
    assert [draft.text for draft in result.drafts] == ["Violets"]
