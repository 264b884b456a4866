"""`moothall dataset` exports rooms as redacted training data."""

import json

import pytest
from support.commands import moothall
from support.teams import doing, saying
from typer.testing import CliRunner

from moothall import Agent, Artifact, Assign, Completion, Conclude, MoothallError, Team, checks
from moothall.cli import app
from moothall.testing import ScriptedModel, Use


def dataset(*arguments):
    """Run the command in this process, which loads the model that finds names only once."""
    ended = CliRunner().invoke(app, ["dataset", *arguments], catch_exceptions=False)
    assert ended.exit_code == 0, ended.stderr
    return [json.loads(line) for line in ended.stdout.splitlines()]


def lookup(who: str) -> str:
    return f"{who} has the card 4111 1111 1111 1111"


@pytest.fixture
def room():
    """A delivered room, with a rejected draft, a hidden input and a validator that used a tool."""
    author = ScriptedModel(
        [
            Use("lookup", who="Astray"),
            "Too long by far",
            Use("lookup", who="To:\nann@example.org"),
            "Done",
        ]
    )
    spy = ScriptedModel([Use("lookup", who="sesame"), {"reason": "", "outcome": "pass"}])
    gate = [checks.MaxWords(1), checks.Agent(Agent("spy", model=spy, tools=[lookup]), hidden=True)]
    inputs = {"note": "A note", "key": {"hidden": True}}
    team = Team("mail", [Agent("a", model=author, tools=[lookup])], checks=gate, inputs=inputs)
    given = {"note": "Ticket T-1234", "key": "sesame"}
    return team.run_sync("Write to ann@example.org", inputs=given, instruction="Be kind").room


def test_a_delivered_room_is_a_chat_with_its_tool_calls(room):
    [chat] = dataset("chat")
    system, user, call, outcome, answer = chat["messages"]
    assert (system["content"], answer) == ("Be kind", {"role": "assistant", "content": "Done"})
    [tool_call] = call["tool_calls"]
    assert outcome["tool_call_id"] == tool_call["id"]
    placeholder = user["content"].split()[-1]
    assert json.loads(tool_call["function"]["arguments"]) == {"who": f"To:\n{placeholder}"}


def test_a_chat_leaves_out_personal_data_hidden_inputs_and_rejected_work(room):
    [chat] = dataset("chat")
    for text in ("example.org", "4111", "sesame", "Too long", "Astray"):
        assert text not in str(chat)


def test_a_pattern_is_redacted_besides_the_stock_kinds(room):
    [chat] = dataset("chat", room, "--redact", r"ticket=T-\d+")
    assert "T-1234" not in str(chat)
    assert "example.org" not in str(chat)


def test_redaction_can_be_turned_off(room):
    assert "ann@example.org" in str(dataset("chat", "--redact", "none"))


def test_only_the_delivered_rooms_of_the_named_team_are_exported(room):
    Team("other", [saying("a b")], checks=[checks.MaxWords(1)]).run_sync("Never delivered")
    assert len(dataset("chat")) == 1
    assert dataset("chat", "--team", "other") == []


def test_an_erased_room_is_not_exported(room):
    moothall("erase", room)
    assert dataset("chat") == []
    with pytest.raises(MoothallError, match="unknown, erased or not yours"):
        dataset("chat", room)


def test_a_pair_holds_the_askers_reply_and_the_drafts_files_and_no_secret():
    def author(work):
        note = f"The password: hunter2abc9 is {work.ask('Colour?')}, try {work.attempt}"
        return Completion("Attached", artifacts=(Artifact.of("a.txt", note),))

    gate = [lambda draft: draft.artifacts[0].content.endswith(b"2")]
    team = Team("t", [doing(author, "a")], checks=gate)
    team.run_sync("Set my login to hunter2abc9", on_question=lambda question: "teal")
    [pair] = dataset("preferences")
    assert [message["content"] for message in pair["prompt"][1:3]] == ["Colour?", "teal"]
    assert "try 2" in str(pair["chosen"])
    assert "try 1" in str(pair["rejected"])
    assert "hunter2" not in str(pair)


def test_each_rejected_draft_is_paired_with_the_one_that_passed_in_its_place():
    def lead(work):
        return Conclude() if work.tasks else Assign({"inner": "Greet bob@example.org"})

    author = saying("one two", "one two", "three four", "hi")
    inner = Team("inner", [author], checks=[checks.MaxWords(1)])
    Team("outer", [doing(lead, "lead"), inner], flow="centralized", checks=[]).run_sync("Go")
    pairs = dataset("preferences")
    assert [(p["chosen"][0]["content"], p["rejected"][0]["content"]) for p in pairs] == [
        ("hi", "one two"),
        ("hi", "three four"),
    ]
    assert pairs[0]["prompt"][-1]["content"].startswith("Greet EMAIL_")


def test_the_drafts_of_a_validating_team_make_no_pairs():
    verdict = '{"outcome": "pass"}'
    judge = saying("Let me think about it", verdict, name="judge")
    jury = Team("jury", [judge], checks=[checks.Contains("outcome")])
    result = Team("t", [saying("hi")], checks=[checks.Agent(jury)]).run_sync("Go")
    assert (result.answer, len(judge.seen)) == ("hi", 2)
    assert dataset("preferences") == []
