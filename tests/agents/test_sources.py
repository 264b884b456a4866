"""How members search their own documents, and show each other what they have found."""

import pytest
from support.commands import write
from support.teams import saying

from moothall import Agent, Team, tools
from moothall.testing import ScriptedModel, Use

GOAL = "Who keeps what Petrel supplies?"
NOTE = "notes.md#1"
"""Both members have a passage of this name."""


@pytest.fixture
def members():
    write("a/notes.md", "Petrel supplies Skerrow.")
    write("a/pay.md", "Wages on Petrel are secret.")
    write("b/notes.md", "Una keeps Skerrow.")
    return [Agent(name, tools=[tools.Knowledge(name)]) for name in "ab"]


def answer(members, script, *, small=False, flow="autonomous"):
    model = {"name": "m", "backend": script, "small": small}
    return Team("t", members, flow=flow, model=model, checks=[]).run_sync(GOAL).answer


def look_up(name):
    return {"facts": "Made up", "lookup": name}


def test_members_share_the_passages_that_they_quote_and_no_others(members):
    search = Use("search_documents", query="Petrel Skerrow")
    script = ScriptedModel(
        [
            *(search, {"move": "say", "quote": [NOTE], "text": "Who keeps it?", "to": "b"}),
            *(search, {"move": "say", "quote": [NOTE], "text": "See here", "to": "a"}),
            {"move": "conclude", "text": "Una"},
        ]
    )
    assert answer(members, script) == "Una"
    assert "Wages" in script.prompts[1]
    assert "Wages" not in script.prompts[3]
    assert f"> [{NOTE}] notes: Petrel supplies Skerrow." in script.prompts[-1]
    assert f"> [{NOTE}] notes: Una keeps Skerrow." in script.prompts[-1]


def test_small_members_each_speak_once_before_one_works_out_the_answer(members):
    say = {"move": "say", "quote": [NOTE], "question": "Who keeps Skerrow?"}
    script = ScriptedModel(
        [
            *(look_up(GOAL), {**say, "to": "b"}),
            *(look_up(GOAL), {**say, "to": "a"}),
            *(look_up("Una"), look_up("Una"), "It is Skerrow, which Una keeps.", "Una"),
        ]
    )
    assert answer(members, script, small=True) == "Una"
    assert "It is Skerrow, which Una keeps." in script.prompts[-1]
    assert not any("Made up" in prompt for prompt in script.prompts)


def test_a_small_questioner_with_sources_concludes_once_it_has_its_answer(members):
    say = {"move": "say", "quote": [], "question": "Who keeps Skerrow?", "to": "clerk"}
    script = ScriptedModel([look_up(GOAL), say, *[look_up("Una")] * 2, {"move": "deliver"}])
    assert (
        answer([members[0], saying("Una", name="clerk")], script, small=True, flow="qav") == "Una"
    )


def test_a_small_model_searches_for_the_request_and_then_for_what_it_names():
    write("d/ships.md", "Petrel supplies Skerrow.")
    write("d/keepers.md", "Una lives on Skerrow.")
    reader = Agent("a", tools=[tools.Knowledge("d")])
    script = ScriptedModel([look_up("Skerrow"), look_up("Skerrow"), "Una lives there.", "Una"])
    assert answer([reader], script, small=True, flow="qav") == "Una"
    assert ["Una lives on" in prompt for prompt in script.prompts[:2]] == [False, True]
