"""The `consult` template, whose members hold different documents."""

from support.commands import write

from moothall import Agent, Team, tools
from moothall.testing import ScriptedModel, Use

GOAL = "Who is the keeper of the lighthouse that the tender Petrel supplies?"
PETREL = "invented_ships.md#1"
SKERROW = "invented_lighthouses.md#1"
ANSWER = f"Northern Lights Trust [{SKERROW}]."


def say(text, to, *quoted):
    return {"move": "say", "quote": list(quoted), "text": text, "to": to}


def stock(missing):
    return {"facts": "Some", "missing": missing}


def test_capable_members_share_only_the_passages_that_they_quote():
    model = ScriptedModel(
        [
            Use("search_documents", query="tender Petrel"),
            say("Who keeps Skerrow?", "coast", PETREL),
            Use("search_documents", query="Skerrow keeper"),
            {"move": "conclude", "text": ANSWER},
        ]
    )
    result = Team.load("consult", model=model).run_sync(GOAL)
    assert result.answer == ANSWER
    assert f"> [{PETREL}] " in model.prompts[2]
    assert model.prompts[2].count("invented_ships.md#") == 1


def test_small_members_all_speak_before_one_works_out_the_answer():
    script = ScriptedModel(
        [
            *({"query": "tender Petrel"}, stock("nothing"), say("Skerrow", "coast", PETREL)),
            *(stock("Who keeps Skerrow?"), stock("nothing"), say("A trust", "fleet", SKERROW)),
            *(stock("Petrel"), stock("nothing"), {"move": "conclude"}),
            *("The Trust keeps Skerrow.", ANSWER),
        ]
    )
    team = Team.load("consult", model={"name": "small", "backend": script, "small": True})
    assert team.run_sync(GOAL).answer == ANSWER
    offers_to_conclude = ["conclude: " in script.prompts[number] for number in (2, 5, 8)]
    assert offers_to_conclude == [False, False, True]
    assert "You worked out: The Trust keeps Skerrow." in script.prompts[-1]


def test_members_whose_files_have_one_name_are_all_heard():
    write("a/notes.md", "Petrel supplies Skerrow.")
    write("b/notes.md", "Una keeps Skerrow.")
    search = Use("search_documents", query="Skerrow")
    model = ScriptedModel(
        [
            *(search, say("Who keeps it?", "b", "notes.md#1")),
            *(search, say("See here", "a", "notes.md#1")),
            {"move": "conclude", "text": "Una"},
        ]
    )
    members = [Agent(name, tools=[tools.Knowledge(name)]) for name in "ab"]
    Team("t", members, flow="autonomous", model=model, checks=[]).run_sync("Who keeps it?")
    assert "> [notes.md#1] Petrel supplies Skerrow." in model.prompts[-1]
    assert "> [notes.md#1] Una keeps Skerrow." in model.prompts[-1]
