"""An eval records model calls, and pays only for those that it has not seen."""

import json

from support.commands import moothall, moothall_json
from support.provider import Answer
from support.teams import ask

from moothall import Agent, Team, Verdict, checks, evaluate
from moothall.protocol import requests
from moothall.testing import ScriptedModel


def test_a_finished_eval_runs_again_on_replayed_calls(provider, priced_team, questions):
    provider.will("no", "yes")
    first = evaluate(priced_team(), questions(2), concurrency=1)
    again = evaluate(priced_team(), questions(2))
    assert len(provider.requests) == first.paid.calls == 3
    assert (first.usage.replayed, first.paid.usd) == (None, 0.36)
    assert (again.right, again.paid.tokens, again.usage.replayed) == (2, 0, first.usage.cost)
    assert [t.attempts for t in again.trials] == [2, 1]
    assert not {t.room for t in first.trials} & {t.room for t in again.trials}
    assert "2 of 2 calls replayed" in moothall("show", again.trials[0].room).stdout
    assert moothall_json("show", again.trials[1].room)["usage"]["replayed"]["calls"] == 1


async def test_replayed_calls_are_no_part_of_what_the_hub_has_spent(
    provider, priced_team, questions
):
    provider.will("yes")
    for _ in range(2):
        evaluate(priced_team(), questions(1))
    [total] = await ask(requests.ReadTotals())
    assert (total.rooms, total.tokens) == (2, 120)


def test_a_change_pays_only_for_the_calls_that_it_changes(provider, priced_team, questions):
    def paid(rubric, *replies, **options):
        provider.will(*replies)
        team = priced_team(checks=[checks.Judge(rubric)])
        return evaluate(team, questions(1), **options).paid.calls

    passed = json.dumps({"reason": "", "outcome": "pass"})
    assert paid("Polite", "yes", passed) == 2
    assert paid("Short", passed) == 1
    assert paid("Short", "yes", passed, fresh=True) == 2
    assert paid("Short", "yes", passed, recording="elsewhere.db") == 2


def test_each_repeat_is_replayed_as_a_sample_of_its_own(provider, priced_team, questions):
    provider.will("yes", "yellow", "yes")
    for _ in range(2):
        report = evaluate(priced_team(), questions(1), repeats=3, concurrency=1)
        assert [trial.grade for trial in report.trials] == ["right", "wrong", "right"]
    assert (report.cases, len(provider.requests)) == (3, 3)


def test_tool_calls_and_cut_off_replies_in_a_child_room_are_replayed(provider, questions):
    def look(what: str) -> str:
        return "found"

    inner = Team("inner", [Agent("a", tools=[look])], checks=[])
    team = Team("outer", [inner], model=provider.model(), checks=[])
    provider.will(Answer("ye", cut_off=True), Answer(calls=[("look", '{"what": "it"}')]), "yes")
    assert [evaluate(team, questions(1)).paid.calls for _ in range(2)] == [3, 0]


def test_a_call_that_broke_off_is_not_replayed(provider, priced_team, questions):
    provider.will(Answer("y e s", breaks_off=True, tokens=None), "yes")
    assert [evaluate(priced_team(), questions(1)).paid.calls for _ in range(2)] == [2, 1]


def test_a_scripted_model_is_never_replayed(questions):
    def right(reply):
        team = Team("t", [Agent("a", model=ScriptedModel([reply]))], checks=[])
        return evaluate(team, questions(1)).right

    assert (right("yes"), right("no")) == (1, 0)


def test_the_recording_is_encrypted_with_the_store(
    provider, home, monkeypatch, priced_team, questions
):
    provider.will("yes, marzipan")
    evaluate(priced_team(), questions(1))
    assert b"marzipan" in (home / "recording.db").read_bytes()
    moothall("rekey", env={"MOOTHALL_NEW_ENCRYPTION_KEY": "open"})
    assert b"marzipan" not in (home / "recording.db").read_bytes()
    monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", "open")
    assert evaluate(priced_team(), questions(1)).paid.calls == 0


def test_identical_calls_at_once_get_the_replies_of_their_replay(provider, priced_team):
    provider.will("yes", "yellow", "yes", "yellow")
    cases = [{"goal": "The same", "expected": "yes"}] * 4
    first, again = (evaluate(priced_team(), cases) for _ in range(2))
    assert (again.right, again.paid.calls) == (first.right, 0)


def test_an_objects_address_in_feedback_does_not_spoil_a_replay(provider, priced_team, questions):
    provider.will("no", "yes")
    addresses = iter(["0x7f01", "0x7f02"])

    def check(draft):
        return draft.text == "yes" or Verdict("reject", f"<map object at {next(addresses)}>")

    paid = [evaluate(priced_team(checks=[check]), questions(1)).paid.calls for _ in range(2)]
    assert paid == [2, 0]
