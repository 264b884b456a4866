"""A model may declare its task impossible, and an answer is not mistaken for that."""

import pytest
from support.teams import run, saying

from moothall import Agent, Team
from moothall.testing import ScriptedModel

WHY = "The tests want is_leap(1900), and 1900 was no leap year."


@pytest.mark.parametrize(
    "reply",
    [f"IMPOSSIBLE: {WHY}", f"**IMPOSSIBLE:** {WHY}", f"```python\n# IMPOSSIBLE: {WHY}\n```"],
)
def test_a_model_can_say_that_its_task_is_impossible(reply):
    model = ScriptedModel([reply])
    tests = {"tests": "assert is_leap(1900)"}
    result = Team.load("code", model=model).run_sync("Write is_leap(year)", inputs=tests)
    assert "IMPOSSIBLE:" in model.prompts[0]
    assert result.status == "failed"
    assert result.answer is None
    assert result.usage.calls == 1
    assert result.reason.endswith(WHY)


@pytest.mark.parametrize("reply", ["Impossible: a film of 2012.", "It reads IMPOSSIBLE: stop."])
def test_an_answer_that_only_has_the_word_is_an_answer(reply):
    team = Team("t", [Agent("a", model=ScriptedModel([reply]))], checks=[])
    assert team.run_sync("Go").answer == reply


def test_a_lead_can_give_up_too():
    lead = Agent("lead", model=ScriptedModel([{"move": "decline", "text": WHY}]))
    result, _ = run("centralized", lead, saying("x"))
    assert result.status == "failed"
    assert result.reason == f"lead declined. {WHY}"


@pytest.mark.parametrize(
    ("goal", "reply", "status"),
    [
        ("Go", "One test wants 1, and another 2.\n\n**IMPOSSIBLE:** they clash.", "failed"),
        ("Go", "IMPOSSIBLE - they clash.", "failed"),
        ("Go", "IMPOSSIBLE\n\nThey clash.", "failed"),
        ("Go", "IMPOSSIBLE", "failed"),
        ("Go", "```python\nIMPOSSIBLE: int = -1\n```", "delivered"),
        ("Go", "It prints:\n```\nIMPOSSIBLE: no route\n```", "delivered"),
        ("Go", "IMPOSSIBLE is an adjective.", "delivered"),
        ("Say POSSIBLE or IMPOSSIBLE, and why.", "IMPOSSIBLE: the parity is odd.", "delivered"),
    ],
)
def test_giving_up_is_told_from_an_answer_with_the_same_word(goal, reply, status):
    team = Team("t", [Agent("a")], model=ScriptedModel([reply]), checks=[])
    assert team.run_sync(goal).status == status


async def test_an_author_that_gave_up_is_asked_anew_on_resuming():
    team = Team("t", [Agent("a")], model=ScriptedModel(["IMPOSSIBLE: no.", "Done."]), checks=[])
    assert (await team.resume((await team.run("Go")).room)).answer == "Done."


YEAR = {
    "type": "object",
    "properties": {"year": {"type": "integer"}},
    "required": ["year"],
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    ("output", "reply"),
    [
        (YEAR, {"IMPOSSIBLE": WHY, "year": 0}),
        (YEAR, {"IMPOSSIBLE": WHY}),
        (YEAR, f"IMPOSSIBLE: {WHY}"),
        ({"type": "array"}, f"IMPOSSIBLE: {WHY}"),
    ],
)
def test_an_author_under_a_schema_can_give_up(output, reply):
    model = ScriptedModel([reply])
    result = Team("t", [Agent("a")], model=model, output=output, checks=[]).run_sync("Go")
    assert "do not fake it" in model.prompts[0]
    assert ('"IMPOSSIBLE": {"type": "string"}' in model.prompts[0]) == (output is YEAR)
    assert result.status == "failed"
    assert result.reason.endswith(WHY)


@pytest.mark.parametrize("reply", [{"IMPOSSIBLE": "", "year": 4}, {"year": 4, "IMPOSSIBLE": None}])
def test_a_way_out_that_is_left_empty_is_no_part_of_the_answer(reply):
    team = Team("t", [Agent("a")], model=ScriptedModel([reply]), output=YEAR, checks=[])
    assert team.run_sync("Go").answer == '{"year": 4}'


@pytest.mark.parametrize("flow", ["qav", "autonomous"])
def test_a_small_model_that_gives_up_unasked_is_heard(flow):
    model = {"name": "tiny", "backend": ScriptedModel([f"IMPOSSIBLE: {WHY}"]), "small": True}
    result = Team("t", [Agent("a")], model=model, flow=flow, checks=[]).run_sync("Go")
    assert result.status == "failed"
    assert result.reason.endswith(WHY)
