"""The `consult` template, whose members hold different documents."""

from moothall import Team
from moothall.testing import ScriptedModel, Use

GOAL = "Who is the keeper of the lighthouse that the tender Petrel supplies?"
PETREL = "invented_ships.md#1"
SKERROW = "invented_lighthouses.md#1"
ANSWER = f"Northern Lights Trust [{SKERROW}]."


def say(text, to, *quoted):
    return {"move": "say", "quote": list(quoted), "text": text, "to": to}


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


def test_small_members_answer_the_sample_from_both_of_their_files():
    question = {"question": "Who is the keeper of Skerrow?"}
    script = ScriptedModel([question, "The Trust keeps it.", {"answer": "Northern Lights Trust"}])
    team = Team.load("consult", model={"name": "small", "backend": script, "small": True})
    result = team.run_sync(GOAL)
    assert result.assurance == ["grounded"]
    assert PETREL in result.answer
    assert SKERROW in result.answer
