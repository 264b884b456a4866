"""A prompt is fitted to the model's window before it is sent."""

from unittest.mock import Mock

from support.hosted_models import team
from support.provider import Answer

from moothall import Agent, Team, checks
from moothall.models import model


def test_a_coders_long_input_is_cut_to_the_window(provider):
    provider.will("x = 2")
    coder = Agent("coder", model=provider.model(context=4000), writes="python")
    writer = Team("t", [coder], checks=[checks.PythonTests(source="assert x == 2")])
    result = writer.run_sync("The goal stays", inputs={"log": "line\n" * 200_000})
    assert "coder: a part of log" in result.unseen
    messages = provider.requests[0].body["messages"]
    assert sum(len(message["content"]) for message in messages) < 12_000
    assert messages[1]["content"].endswith("The goal stays")
    assert "characters cut" in messages[1]["content"]


def test_turns_alternate_after_a_rejection(provider):
    provider.will("no", "yes")
    team(provider.model(), checks=[checks.Contains("yes")]).run_sync("Go", inputs={"log": "line"})
    messages = provider.requests[1].body["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]


def test_a_call_fits_its_prompt_once(provider, monkeypatch):
    provider.will("x")
    fit = Mock(wraps=model.fit_to_window)
    monkeypatch.setattr(model, "fit_to_window", fit)
    assert team(provider.model(context=4000)).run_sync("Go").answer == "x"
    assert fit.call_count == 1


def test_a_server_that_cuts_the_prompt_gets_a_warning(provider, caplog):
    provider.will(Answer("x", tokens=(512, 1)))
    team(provider.model()).run_sync("word " * 4000)
    assert "`context`" in caplog.text
