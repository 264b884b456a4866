"""Agents remember checked answers, for the asker whom they gave them to."""

import asyncio
import itertools

import pytest
from support.commands import moothall, moothall_json, write
from support.machine import until
from support.teams import doing

from moothall import Agent, Assign, Conclude, Task, Team, checks
from moothall.memory.agent_memory import AgentMemory
from moothall.memory.store import Memory, MemoryStore
from moothall.testing import ScriptedModel

GOAL = "What is the code of the boathouse?"


CHECKED = (checks.Regex(r"\d{4}"),)


def ask(*replies, name="clerk", memory=True, gate=CHECKED, goal=GOAL, **options):
    """The first prompt of a new agent in a new room."""
    model = ScriptedModel(replies)
    team = Team("t", [Agent(name, model=model, memory=memory)], checks=gate, attempts=len(replies))
    team.run_sync(goal, **options)
    return model.prompts[0]


def stored_texts():
    return [memory.text for memory in MemoryStore().list_for(None, None)]


def test_a_checked_answer_is_recalled_by_its_agent_where_it_is_relevant():
    ask("No idea", "It is 4711")
    assert stored_texts() == ["It is 4711"]
    assert "It is 4711" in ask("?", goal="Remind me of the boathouse code")
    assert "4711" not in ask("?", goal="Name a bird")
    assert "4711" not in ask("?", name="porter")
    assert "4711" not in ask("?", memory=False)


def test_a_fact_names_the_inputs_that_it_was_about():
    ask("It is 4711", files=[write("q1.txt", "4711")])
    assert "that room's own ['q1.txt']: It is 4711" in ask("?")


def test_only_checked_answers_are_facts():
    ask("It is 4711", gate=[])
    ask("No idea")
    ask("It is 4711", gate=[*CHECKED, checks.MaxWords(1)])
    assert stored_texts() == []


def test_a_task_is_a_fact_if_it_was_checked():
    def lead(work):
        checked = Task("First?", checks=["regex"])
        return Conclude("0000") if work.tasks else Assign({"clerk": [checked, "Second?"]})

    model = ScriptedModel(itertools.repeat(lambda prompt: "1111" if "First?" in prompt else "2222"))
    members = [doing(lead, "lead"), Agent("clerk", model=model, memory=True)]
    Team("t", members, flow="centralized", checks=CHECKED).run_sync("Go")
    [memory] = MemoryStore().list_for(None, None)
    assert (memory.about, memory.text, memory.fields["assurance"]) == ("First?", "1111", ["rule"])


def test_what_a_crash_kept_from_being_stored_is_stored_next_time(monkeypatch):
    with monkeypatch.context() as crashing:
        crashing.setattr(AgentMemory, "_learn_from", lambda *_: asyncio.sleep(0))
        ask("It is 4711")
    assert stored_texts() == []
    assert "It is 4711" in ask("?")


def test_of_two_that_fit_alike_the_newer_comes_first():
    def memory(text, days):
        new = Memory.new(
            agent="a", asker="b", shared=False, kind="fact", about=GOAL, text=text, fields={}
        )
        return new.model_copy(update={"time": new.time - days * 86_400_000})

    MemoryStore().add([memory("1111", 90), memory("2222", 1), memory("3333", 30)])
    assert [m.text for m in MemoryStore().recall("a", "b", GOAL, None, 2)] == ["2222", "3333"]


def test_memories_are_recalled_by_meaning_even_if_they_were_stored_without(monkeypatch):
    ask("It is 4711", goal="What does the physician charge?")
    monkeypatch.delenv("MOOTHALL_EMBEDDINGS")
    assert "4711" in ask("?", goal="How much is a doctor's fee?")
    assert "4711" not in ask("?", goal="Name a bird")


@pytest.fixture
def two_memories():
    ask("It is 4711")
    ask("It is 1234", name="Night Porter")


def test_users_list_memories(two_memories):
    [memory] = moothall_json("memory", "list", "--agent", "clerk")
    assert (memory["kind"], memory["about"], memory["asker"]) == ("fact", GOAL, "local")
    assert "It is 1234" in moothall("memory", "list").stdout


def test_a_mistaken_delete_command_deletes_nothing(two_memories):
    [memory] = MemoryStore().list_for("clerk", None)
    assert moothall("memory", "delete").returncode == 2
    assert "no memory nope" in moothall("memory", "delete", memory.id, "nope").stderr
    assert len(stored_texts()) == 2


def test_a_deleted_memory_leaves_no_trace(two_memories, home):
    assert "4711" in ask("?")
    [memory] = MemoryStore().list_for("clerk", None)
    assert moothall("memory", "delete", memory.id).returncode == 0
    assert "4711" not in ask("?")
    assert not any(b"It is 4711" in file.read_bytes() for file in home.glob("memory.db*"))


def test_users_delete_one_agents_memories(two_memories):
    moothall("memory", "delete", "--agent", "Night Porter")
    assert stored_texts() == ["It is 4711"]


@pytest.mark.parametrize("nested", [False, True])
def test_one_askers_memories_reach_anothers_room_only_once_shared(serve, provider, nested):
    clerk = f"{{memory: true, model: {{name: m, base_url: '{provider.url}'}}}}"
    desk = f"agents: {{clerk: {clerk}}}, checks: [regex: '[0-9]{{4}}']"
    team = f"agents: {{inner: {{{desk}}}}}, checks: [contains: It]" if nested else desk
    hub = serve()
    hub.join(write("desk.yaml", f"{{name: desk, {team}}}"))

    def is_recalled_for(asker, reply):
        provider.will(reply)
        before = MemoryStore().list_for(None, None)
        opened = hub.http(asker).post("/rooms", json={"goal": GOAL, "team": "desk"})
        assert opened.is_success, opened.text
        until(lambda: MemoryStore().list_for(None, None) != before)
        return "4711" in str(provider.requests[-1].body)

    assert not is_recalled_for("ann", "It is 4711")
    assert is_recalled_for("ann", "It is 0001")
    assert not is_recalled_for("eve", "It is 0002")
    assert moothall("memory", "share", "--asker", "ann").stdout == "Shared: 2.\n"
    assert is_recalled_for("ann", "It is 4711")
    assert is_recalled_for("eve", "It is 0003")
    moothall("memory", "share", "--undo", "--asker", "ann")
    assert not is_recalled_for("eve", "It is 0004")
