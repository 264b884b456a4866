"""The `consult` template, whose members hold different documents."""

import json
from pathlib import Path

from support.commands import write

from moothall import Team
from moothall.teams.catalogue import copy_template
from moothall.testing import ScriptedModel


def consulted(goal, reading):
    model = ScriptedModel([reading])
    team = Team.load("consult", model={"name": "small", "backend": model, "small": True})
    result = team.run_sync(goal)
    return result, model.prompts[0].rpartition("Answer: no\n")[2]


def test_small_members_follow_names_and_the_model_reads_only_what_they_found():
    goal = "Who is the keeper of the lighthouse that the tender Petrel supplies?"
    result, shown = consulted(goal, "Petrel supplies Skerrow.\nAnswer: Northern Lights Trust")
    assert result.answer == "Northern Lights Trust [invented_lighthouses.md#1]"
    headings = [line.split(":")[0] for line in shown.splitlines() if line]
    assert headings == ["invented ships / Petrel", "invented lighthouses / Skerrow", "Question"]
    assert set(result.usage_by) == {"work"}


def test_small_members_search_for_a_question_that_names_nothing():
    result, shown = consulted("which one is a hostel now?", "Torsay")
    assert result.answer == "Torsay [invented_lighthouses.md#3]"
    assert "went dark" in shown


def test_a_small_model_is_not_asked_when_nothing_was_found():
    model = {"name": "small", "backend": ScriptedModel(["A guess"]), "small": True}
    result = Team.load("consult", model=model).run_sync("xylophone")
    assert result.status == "rejected"
    assert result.usage.calls == 0


def test_a_follow_up_is_looked_up_afresh():
    model = {"name": "small", "backend": ScriptedModel(["Skerrow", "Torsay"]), "small": True}
    team = Team.load("consult", model=model)
    first = team.run_sync("What does the tender Petrel supply?")
    second = team.run_sync("which one is a hostel now?", after=first.room)
    assert second.answer == "Torsay [invented_lighthouses.md#3]"


def test_many_members_with_files_of_one_name_are_all_heard():
    copy_template("consult", Path("mine"))
    held = [
        "Petrel\nIt supplies Skerrow.",
        "Oak\nA tree.",
        "Elm\nA tree.",
        "Skerrow\nUna keeps it.",
    ]
    agents = {}
    for name, text in zip("abcd", held, strict=True):
        write(f"mine/{name}/notes.md", f"# {text}")
        agents[name] = {"strategy": "method.py:consult", "tools": [{"knowledge": name}]}
    head = Path("mine/team.yaml").read_text().partition("agents:")[0]
    write("mine/team.yaml", f"{head}agents: {json.dumps(agents)}\nchecks: [grounded]")
    model = ScriptedModel(["Una"])
    team = Team.load("mine/team.yaml", model={"name": "small", "backend": model, "small": True})
    assert team.run_sync("Who keeps what Petrel supplies?").answer == "Una [notes.md#1]"
    assert "Una keeps it." in model.prompts[0]
