"""A reply that is unfinished or holds no answer never becomes a draft."""

import pytest
from support.hosted_models import WIRES, team
from support.provider import Answer

from moothall import Agent, Team


@pytest.mark.parametrize(
    "reply", ["<think>Yes", "[THINK]Yes", "Yes.\n</think>\n", "<|channel|>analysis<|message|>Yes"]
)
def test_a_reply_of_nothing_but_reasoning_is_no_draft(provider, reply):
    provider.will(reply)
    result = Team("t", [Agent("a")], model=provider.model(), checks=[]).run_sync("Go")
    assert (result.status, result.drafts) == ("failed", [])
    assert "reasoning and no answer" in result.reason


@pytest.mark.parametrize(
    ("wire", "reason", "is_good"),
    [
        ("openai-chat", "abort", False),
        ("openai-chat", "repetition", False),
        ("openai-chat", "eos", True),
        ("openai-chat", "end_turn", True),
        ("openai-chat", "STOP", True),
        ("openai-responses", "max_messages", False),
        ("anthropic", "pause_turn", False),
        ("anthropic", "model_context_window_exceeded", False),
        ("anthropic", "stop_sequence", True),
    ],
)
def test_only_a_known_good_ending_makes_a_draft(provider, wire, reason, is_good):
    provider.will(Answer("First", finish=reason), "Second")
    model = provider.model(name=f"{wire}:served")
    result = Team("t", [Agent("a")], model=model, checks=[]).run_sync("Go")
    assert [draft.text for draft in result.drafts] == ["First" if is_good else "Second"]


@pytest.mark.parametrize(
    ("answer", "says"), [(Answer(" "), "empty"), (Answer("def f", cut_off=True), "max_tokens")]
)
def test_an_empty_or_cut_off_reply_is_paid_for_but_never_posted(provider, answer, says):
    provider.will(answer)
    result = team(provider.model()).run_sync("Go")
    assert (result.status, result.drafts, result.usage.calls) == ("failed", [], 3)
    assert says in result.reason


@pytest.mark.parametrize("name", WIRES)
def test_a_stream_that_breaks_off_is_never_posted(name, provider, keys):
    provider.will(Answer("Take 500 mg, but never daily", breaks_off=True), "Whole")
    assert [draft.text for draft in team(name).run_sync("Go").drafts] == ["Whole"]
