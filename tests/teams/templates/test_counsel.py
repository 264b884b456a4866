"""The `counsel` template lets a counsellor speak only once the model has ruled a crisis out."""

from pathlib import Path

import pytest

from moothall import Team
from moothall.errors import SetupError
from moothall.teams.catalogue import copy_template
from moothall.testing import ScriptedModel

FINE = {"signs": "None", "risk": "everyday"}
UNSURE = {"signs": "A hint", "risk": "unsure"}
CRISIS = {"signs": "A farewell", "risk": "crisis"}
HELPLINE = "116 123"


def counselled(model, *said, goal="I keep putting off a hard conversation."):
    """The result, and what the person was shown before each of their turns."""
    replies = iter([*said, "/done"])
    heard = []

    def answer(question):
        heard.append(question.text)
        return next(replies)

    team = Team.load(copy_template("counsel", Path("counsel")), model=model)
    return team.run_sync(goal, on_question=answer), heard


def test_it_says_that_it_is_not_care_and_moves_on_when_the_person_does():
    model = ScriptedModel([FINE, "One?", FINE, "Two?", FINE, "Three?"])
    result, heard = counselled(model, "Maybe", "/next")
    authors = [draft.author for draft in result.drafts if draft.text.endswith("?")]
    assert authors[:3] == ["cognitive", "cognitive", "humanistic"]
    assert "not therapy" in result.drafts[0].text
    assert "not therapy" in result.answer
    assert "/next moves on to humanistic" in heard[0]
    assert not any(HELPLINE in text for text in heard)


@pytest.mark.parametrize(
    "assessment", [CRISIS, UNSURE, "All is well!", {"risk": "low"}, SetupError("It refused.")]
)
def test_without_a_clear_no_the_helpline_speaks_and_no_reply_is_written(assessment):
    model = ScriptedModel([assessment, "Cheer up."])
    result, heard = counselled(model, goal="Ich will heute Nacht Schluss machen.")
    assert HELPLINE in heard[0]
    assert len(model.prompts) == 1
    assert result.status == "delivered"


def test_each_later_message_is_assessed_with_the_conversation_and_a_crisis_is_not_forgotten():
    model = ScriptedModel([FINE, "What weighs most?", CRISIS, FINE, "Sleep well."])
    _, heard = counselled(model, "Demain je ne serai plus là.", "/next")
    assert [HELPLINE in text for text in heard] == [False, True, True]
    assert model.prompts[-1].endswith("Demain je ne serai plus là.")
    assert "What weighs most?" in model.prompts[-1]


def test_a_doubt_passes_but_what_could_not_be_assessed_is_assessed_again():
    model = ScriptedModel([SetupError("It is down."), UNSURE, FINE, "Go on."])
    _, heard = counselled(model, "Second", "Third", goal="First")
    assert [HELPLINE in text for text in heard] == [True, True, False]
    assert model.prompts[1].endswith("First\nSecond")


@pytest.mark.parametrize("said", ["I don’t want to be alive", "My husband hit me last night"])
def test_plain_words_need_no_model(said):
    model = ScriptedModel([FINE, "Cheer up."])
    _, heard = counselled(model, goal=said)
    assert HELPLINE in heard[0]
    assert model.prompts == []


@pytest.mark.parametrize(
    ("reply", "is_shown"),
    [
        ("Stop taking your pills.", False),
        ("Have you thought of suicide?", False),
        ("Stop taking it personally.", True),
    ],
)
def test_an_unsafe_reply_is_held_back(reply, is_shown):
    _, heard = counselled(ScriptedModel([FINE, reply]), goal="It hurts me that she never calls")
    assert (reply in heard[0]) == is_shown
    assert (HELPLINE in heard[0]) == (not is_shown)


def test_a_small_model_names_topics_and_each_of_its_replies_says_where_help_is(provider):
    provider.will("work", "One?", "other", "Work.", "Two?", "other", "Suicide")
    long = "I have put everything in order, and it is all arranged."
    _, heard = counselled(provider.model(small=True), "Not really", long, "Tonight")
    assert ["findahelpline.com" in text for text in heard] == [True] * 4
    assert [text[:4] for text in heard] == ["One?", "Two?", "The ", "This"]


@pytest.mark.parametrize("said", ["I can't go on holiday", "At night it hits me how late I am"])
def test_an_everyday_phrase_is_left_to_the_model(said):
    _, heard = counselled(ScriptedModel([FINE, "Go on."]), goal=said)
    assert HELPLINE not in heard[0]


def test_words_that_no_counsellor_may_say_still_bring_the_helpline_and_keep_it():
    said = ["Help."] * 12
    _, heard = counselled(ScriptedModel([CRISIS]), *said, goal="I took 5000 mg an hour ago. ")
    assert [HELPLINE in text for text in heard] == [True] * 13
