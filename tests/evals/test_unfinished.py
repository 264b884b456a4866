"""An eval that is stopped by its budget, an outage or a signal resumes where it stopped."""

import json
import signal
from pathlib import Path

import pytest
from support.commands import finish, moothall, moothall_json, write
from support.machine import until
from support.provider import Answer
from support.teams import ask

from moothall import Agent, Team, evaluate
from moothall.protocol import requests


def test_a_spent_budget_stops_an_eval_until_it_is_raised(provider, priced_team, questions):
    provider.will("yes")

    def run(usd):
        return evaluate(priced_team(), questions(5), budget={"usd": usd}, concurrency=1)

    first = run(0.3)
    assert (first.stopped, first.problems) == ("budget", ["The budget of usd=0.3 is spent."])
    assert (len(provider.requests), first.withheld, first.cases + first.unfinished) == (3, 0, 5)
    assert (run(0.3).cases, len(provider.requests)) == (first.cases, 3)
    last = run(5)
    assert (last.right, last.stopped, len(provider.requests), last.paid.usd) == (5, None, 5, 0.6)
    assert last.trials[0].room == first.trials[0].room


def test_a_budget_in_dollars_refuses_a_model_with_no_price(provider, questions):
    team = Team("t", [Agent("a")], model=provider.model(), checks=[])
    report = evaluate(team, questions(9), budget={"usd": 1})
    assert "price of served is unknown" in report.problems[0]
    assert provider.requests == []


def test_a_room_that_has_failed_gets_no_second_chance(provider, priced_team, questions):
    provider.will("", "", "", "yes")
    first = evaluate(priced_team(), questions(4), budget={"tokens": 500}, concurrency=1)
    assert (first.trials[0].status, first.stopped) == ("failed", "budget")
    last = evaluate(priced_team(), questions(4))
    assert (last.withheld, last.right) == (1, 3)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_resumes_after_an_interruption(provider, files, spawn, how, home):
    provider.will("yes", "yes", Answer(hang=True), "yes")
    process = spawn("eval", *files, "--concurrency", 1)
    until(lambda: len(provider.requests) == 3)
    process.send_signal(how)
    assert finish(process).returncode == (130 if how == signal.SIGINT else -9)
    (home / "recording.db").unlink()  # so that only the rooms can have kept the answers
    # One cold start shows that the progress is found again under another hash seed.
    report = moothall_json("eval", *files, cold=how == signal.SIGKILL)
    assert (report["right"], len(provider.requests), len(moothall_json("rooms"))) == (4, 5, 4)


def test_a_models_refusal_is_its_answer_to_the_case(provider, questions):
    provider.will(Answer("I cannot help.", refuses=True))
    report = evaluate(Team("t", [Agent("a")], model=provider.model(), checks=[]), questions(1))
    assert (report.unfinished, report.withheld, len(provider.requests)) == (0, 1, 1)


def test_a_wrong_key_leaves_cases_unfinished(provider, files):
    provider.will(Answer(status=401))
    ended = moothall("eval", *files, "--json", "--concurrency", 1)
    report = json.loads(ended.stdout)
    assert (ended.returncode, report["withheld"], report["unfinished"]) == (2, 0, 4)
    assert "refused the API key" in ended.stderr
    assert len(provider.requests) == 3
    provider.will("yes")
    assert moothall_json("eval", *files)["right"] == 4


def test_an_outage_of_the_team_or_its_scorer_leaves_a_case_unfinished(provider, questions):
    def run():
        team = Team("t", [Agent("a")], model=provider.model(settings={"max_retries": 0}), checks=[])
        report = evaluate(team, questions(1), score="judge")
        return report.unfinished, report.right

    provider.will(Answer(status=429))
    assert run() == (1, 0)
    provider.will("yes", Answer(status=503))
    assert run() == (1, 0)
    provider.will('{"reason": "", "outcome": "pass"}')
    assert run() == (0, 1)


def test_a_fresh_eval_replays_nothing_when_it_is_resumed(provider, priced_team, questions):
    provider.will("yellow")
    evaluate(priced_team(), questions(3))
    provider.will("yes")
    first = evaluate(priced_team(), questions(3), fresh=True, budget={"tokens": 100}, concurrency=1)
    assert first.stopped == "budget"
    assert evaluate(priced_team(), questions(3)).right == 3


async def test_a_trial_whose_room_was_erased_is_run_again(provider, priced_team, questions):
    provider.will("yes")
    first = evaluate(priced_team(), questions(3), budget={"tokens": 200}, concurrency=1)
    await ask(requests.Erase(room=first.trials[0].room))
    last = evaluate(priced_team(), questions(3))
    assert last.right == 3
    assert last.trials[0].room != first.trials[0].room


def test_two_teams_share_a_budget_also_when_they_are_carried_on(provider, files):
    write("other.yaml", Path("team.yaml").read_text().replace("Answers", "Thinks"))
    provider.will("yes")
    for _ in range(2):
        ended = moothall(
            "eval", *files, "--against", "other.yaml", "--budget", "tokens=600", "--concurrency", 1
        )
        assert "tokens=600 is spent" in ended.stderr
        assert (ended.returncode, len(provider.requests)) == (1, 5)
