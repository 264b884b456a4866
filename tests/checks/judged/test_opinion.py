"""Which model judges a draft, and how the result says that it was the author's own."""

import json

import pytest
from support.commands import moothall, write

from moothall import Agent, Team
from moothall.protocol.work.authorship import share_a_model
from moothall.testing import ScriptedModel

PASS = {"reason": "Fine.", "outcome": "pass"}
REJECT = {"reason": "Wrong.", "outcome": "reject"}


def test_the_judge_is_another_model_than_the_authors_where_the_team_has_one():
    small = ScriptedModel(["Bonn", PASS], name="small")
    large = ScriptedModel([REJECT, "Berlin"], name="large")
    result = Team("t", [Agent("a")], model=[small, large]).run_sync("The capital?")
    assert [verdict.model for verdict in result.verdicts] == ["large", "small"]
    assert result.answer == "Berlin"
    assert result.models == ["large"]
    assert not result.same_model
    assert "same_model" not in result.model_dump_json()


def test_the_judge_may_be_the_model_of_another_agent():
    own, other = ScriptedModel(["Berlin"], name="own"), ScriptedModel([PASS], name="other")
    members = [Agent("a", model=own), Agent("b", model=other)]
    steps = {"write": {"agent": "a", "on_pass": "done", "on_error": "spare"}}
    steps["spare"] = {"agent": "b", "on_pass": "done"}
    assert Team("t", members, steps=steps).run_sync("Go").verdicts[0].model == "other"


def test_a_small_model_is_not_set_over_a_capable_one():
    small = {"name": "small", "backend": ScriptedModel(["Bonn"]), "small": True}
    large = ScriptedModel([REJECT, "Berlin", PASS], name="large")
    result = Team("t", [Agent("a")], model=[small, large]).run_sync("The capital?")
    assert result.answer == "Berlin"
    assert result.same_model


@pytest.mark.parametrize("nested", [False, True])
def test_the_result_and_the_receipt_say_when_it_is_the_same_model(nested):
    model = ScriptedModel(["5", PASS])
    author = Team("inner", [Agent("a")], checks=[]) if nested else Agent("a")
    result = Team("t", [author], model=model).run_sync("2 + 2?")
    assert result.same_model
    assert result.receipt.model_dump()["verdicts"][0]["same_model"] is True


def test_the_terminal_says_when_it_is_the_same_model(provider):
    provider.will("5", json.dumps(PASS))
    write("team.yaml", f"model: {{name: m, base_url: {provider.url}}}\nagents: {{a: Answers}}")
    assert "same model" in moothall("run", "team.yaml", "2 + 2?", "--out", "out").stderr
    assert "same model" in moothall("verify", "out/receipt.json").stdout


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("openai:gpt-6", "openai-responses:GPT-6", True),
        ("openrouter:openai/gpt-6", "gpt-6", True),
        ("ollama:qwen3:8b", "qwen3:8b", True),
        ("openai:gpt-6", "openai:gpt-6-2026-08-07", True),
        ("openrouter:anthropic/claude-haiku-4.5", "anthropic:claude-haiku-4-5-20251001", True),
        ("bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5", True),
        ("ollama:mistral:latest", "ollama:mistral", True),
        ("openai:gpt-6", "openai:gpt-6-luna", False),
        ("mistral:7b", "gemma:7b", False),
        ("mistral:latest", "phi:latest", False),
    ],
)
def test_a_model_is_the_same_through_any_provider(one, other, same):
    assert share_a_model([one], [other]) is same
