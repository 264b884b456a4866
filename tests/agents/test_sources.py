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


def run(members, script, *, small=False, flow="autonomous", goal=GOAL, **options):
    """Return the result, and each message as its speaker and its text."""
    model = {"name": "m", "backend": script, "small": small}
    team = Team("t", members, flow=flow, model=model, checks=[], **options)
    events = []
    result = team.run_sync(goal, on_event=events.append)
    said = [(event.actor, event.body["text"]) for event in events if event.kind == "said"]
    assert result.status == "delivered", result.reason
    return result, said


def answer(members, script, **options):
    return run(members, script, **options)[0].answer


def ask(question):
    return {"question": question}


def ask_with_a_name(name, question):
    return {"name": name, "question": question}


def conclude(answer):
    return "It follows.", {"answer": answer}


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


def test_small_members_all_try_a_question_before_one_asks_the_next(members):
    script = ScriptedModel([ask("Who keeps Skerrow?"), *conclude("Una")])
    result, said = run(members, script, small=True)
    assert result.answer == f"Una [{NOTE}; pay.md#1]"
    assert "Petrel supplies Skerrow" in script.prompts[0]
    assert [text.splitlines()[0] for _, text in said] == [GOAL, "Who keeps Skerrow?"]
    assert "Una keeps Skerrow." in script.prompts[1]
    assert "It follows." in script.prompts[2]


def test_a_question_goes_to_every_member_that_has_not_tried_it():
    held = ["Petrel supplies Skerrow.", "Oaks are trees.", "Elms are trees.", "Una runs Skerrow."]
    for name, text in zip("abcd", held, strict=True):
        write(f"{name}/notes.md", text)
    members = [Agent(name, tools=[tools.Knowledge(name)]) for name in "abcd"]

    def to(member):
        return {"move": "say", "to": member}

    question = ask("Who runs Skerrow?")
    script = ScriptedModel([to("d"), to("c"), question, to("c"), to("a"), *conclude("Una")])
    result, said = run(members, script, small=True)
    assert [speaker for speaker, _ in said] == list("adcbca")
    assert result.answer == f"Una [{NOTE}]"


def test_a_small_questioner_with_sources_concludes_once_it_has_its_answer(members):
    script = ScriptedModel([ask(GOAL), {"move": "deliver"}])
    team = [members[0], saying("Una", name="clerk")]
    assert answer(team, script, small=True, flow="qav") == "Una"


@pytest.mark.parametrize(
    "questions",
    [[ask("Who lives on Skerrow?")], [ask(GOAL), ask_with_a_name("Skerrow", "Skerrow?")]],
)
def test_a_small_model_searches_for_the_request_and_then_for_a_name_that_it_read(questions):
    write("d/ships.md", "Petrel supplies Skerrow.")
    write("d/keepers.md", "Una lives on Skerrow.")
    reader = Agent("a", tools=[tools.Knowledge("d")])
    script = ScriptedModel([*questions, *conclude("Una")])
    assert answer([reader], script, small=True, flow="qav").startswith("Una [")
    assert "Una lives on" not in script.prompts[0]
    assert "Una lives on" in script.prompts[-1]


def test_a_small_model_that_finds_nothing_tries_other_words():
    write("d/keepers.md", "Una lives on Skerrow.")
    reader = Agent("a", tools=[tools.Knowledge("d")])
    script = ScriptedModel([ask("Skerrow"), *conclude("Una")])
    assert answer([reader], script, small=True, flow="qav") == "Una [keepers.md#1]"


def test_a_small_model_gives_a_typed_answer_from_its_sources():
    write("d/keepers.md", "Una keeps what Petrel supplies.")
    script = ScriptedModel([ask("Who is Una?"), "It is Una.", {"keeper": "Una"}])
    output = {"type": "object", "properties": {"keeper": {"type": "string"}}}
    reader = Agent("a", tools=[tools.Knowledge("d")])
    result, _ = run([reader], script, small=True, flow="qav", output=output)
    assert result.data == {"keeper": "Una"}


@pytest.mark.usefixtures("embeddings")
def test_a_look_alike_is_left_out_once_another_member_has_the_real_passage():
    write("a/gannet.md", "Ivo keeps the lighthouse on Hallow Rock, where petrels nest.")
    write("b/petrel.md", "The tender Petrel supplies the lighthouse on Skerrow, kept by Una.")
    members = [Agent(name, tools=[tools.Knowledge(name)]) for name in "ab"]
    goal = "Who keeps the lighthouse that the tender Petrel supplies?"
    script = ScriptedModel([ask(goal), ask_with_a_name("Una", goal), *conclude("Una")])
    result, said = run(members, script, small=True, goal=goal)
    assert "Ivo" in said[0][1]
    assert not any("Ivo" in prompt for prompt in script.prompts)
    assert result.answer == "Una [petrel.md#1]"


@pytest.mark.usefixtures("embeddings")
def test_a_request_that_fits_no_passage_closely_is_still_shown_the_best():
    write("d/lease.md", "The tenant pays 900 euros on the first of each month.")
    reader = Agent("a", tools=[tools.Knowledge("d")])
    script = ScriptedModel([ask("main points"), *conclude("Rent is due monthly.")])
    result, _ = run([reader], script, small=True, flow="qav", goal="Sum it all up for me")
    assert result.answer == "Rent is due monthly. [lease.md#1]"


def test_a_judge_is_shown_a_passage_once_however_often_it_was_found():
    write("d/keepers.md", "Una keeps Skerrow.")
    searches = [Use("search_documents", query=query) for query in ("Una", "Skerrow")]
    script = ScriptedModel([searches, "Una", {"reason": "It holds", "outcome": "pass"}])
    Team("t", [Agent("a", tools=[tools.Knowledge("d")])], model=script).run_sync(GOAL)
    assert script.prompts[-1].count("search_documents") == 2
    assert script.prompts[-1].count("Una keeps Skerrow.") == 1
