"""`evaluate` runs a team on cases, and grades its answers."""

import json
import threading

import pytest
from support.commands import write
from support.teams import doing, saying

from moothall import Agent, Case, MoothallError, Team, Verdict, checks, evaluate, tools
from moothall.testing import ScriptedModel, Use

CASES = [
    {"id": "good", "goal": "paris", "expected": "Paris"},
    {"id": "bad", "goal": "lyon", "expected": "Paris"},
    {"id": "shy", "goal": "no idea", "expected": "Paris"},
]


def echoing():
    return Team("echo", [doing(lambda work: work.prompt, "a")], checks=[checks.MaxWords(1)])


def test_answers_are_graded_right_wrong_or_withheld():
    report = evaluate(echoing(), CASES)
    grades = {trial.id: trial.grade for trial in report.trials}
    assert grades == {"good": "right", "bad": "wrong", "shy": "withheld"}
    assert (report.cases, report.right, report.wrong, report.withheld) == (3, 1, 1, 1)
    assert dict(report.shares["right"]) == {"value": 0.3333, "low": 0.0615, "high": 0.7923}


def test_a_missed_requirement_names_the_cases():
    report = evaluate(echoing(), CASES)
    report.require(min_right=0.3, max_wrong=0.4)
    with pytest.raises(AssertionError, match=r"(?s)33.3% are right.*bad: wrong.*shy: withheld"):
        report.require(min_right=0.5)


def test_an_unscored_answer_counts_against_max_wrong():
    def broken(draft, case):
        raise KeyError("oops")

    report = evaluate(echoing(), [{"goal": "a"}, {"goal": "b", "score": broken}])
    assert (report.right, report.wrong, report.unscored) == (0, 0, 2)
    assert "KeyError" in report.trials[1].reason
    assert "100.0% are wrong or unscored" in report.shortfalls(max_wrong=0.5)[0]


def test_neither_the_team_nor_its_log_gets_what_scorers_hold(home):
    author = saying("def double(n): return 2 * n")
    write("cases.csv", "goal,expected,notes\nWrite double,assert double(31337) == 62674,sesame\n")
    report = evaluate(Team("t", [author], checks=[]), "cases.csv", score="tests")
    assert (report.right, author.seen[0].inputs) == (1, {})
    stored = b"".join(path.read_bytes() for path in home.glob("*.db*"))
    assert b"Write double" in stored
    assert b"31337" not in stored
    assert b"sesame" not in stored


def test_cases_run_at_once_and_no_more_than_asked(questions):
    together = threading.Barrier(3, timeout=60)
    running = set()
    most = []

    def meet(work):
        running.add(work.room)
        most.append(len(running))
        together.wait()
        running.remove(work.room)
        return "yes"

    report = evaluate(Team("t", [doing(meet, "a")], checks=[]), questions(6), concurrency=3)
    assert (report.right, max(most)) == (6, 3)


def test_a_comparison_pairs_cases_by_name_or_content_and_notices_other_scoring():
    ours = evaluate(echoing(), [{**CASES[0], "inputs": {"more": "x"}}, CASES[1]])
    theirs = evaluate(echoing(), [CASES[0], {"goal": "lyon", "expected": "Lyon"}])
    comparison = ours.compared_with(theirs).comparison
    assert (comparison.pairs, comparison.worse, comparison.rescored) == (2, 1, 1)


def test_the_share_of_coordination_is_reported(provider, questions):
    provider.will(json.dumps({"move": "conclude", "text": "yes"}), '{"reason":"","outcome":"pass"}')
    team = Team("t", [Agent("a"), Agent("b")], model=provider.model(), flow="autonomous")
    assert evaluate(team, questions(1)).coordination == 0.5


def test_a_case_answers_the_teams_questions_and_otherwise_nothing_is_delivered():
    team = Team("t", [doing(lambda work: work.ask("Which?"), "a")], checks=[])
    report = evaluate(team, [Case(goal="Go", replies=["this"], expected="this"), Case(goal="Go")])
    assert [(t.grade, t.reason) for t in report.trials] == [
        ("right", ""),
        ("withheld", "It asks: Which?"),
    ]


def test_any_check_is_a_scorer_and_its_calls_are_counted_apart(provider, priced_team, questions):
    provider.will("yes", json.dumps({"reason": "Too short", "outcome": "reject"}))
    scorers = ["contains=es", {"judge": "It is long"}, checks.Agent(lambda work: Verdict("pass"))]
    for paid in (2, 0):
        report = evaluate(priced_team(), questions(1), score=scorers)
        assert [score.outcome for score in report.trials[0].scores] == ["pass", "reject", "pass"]
        assert (report.usage.calls, report.scoring.calls, report.paid.calls) == (1, 1, paid)
    assert report.trials[0].reason == "judge: Too short"


def test_grounded_scores_by_what_the_room_retrieved(questions):
    write("docs/a.md", "The pier is 40 metres long.")

    replies = [Use("search_documents", query="pier"), "It is 40 metres [a.md#1]."]
    replies += [replies[0], "It is 50 metres [a.md#1]."]
    agent = Agent("a", model=ScriptedModel(replies), tools=[tools.Knowledge("docs")])
    report = evaluate(Team("t", [agent], checks=[]), questions(2), score="grounded", concurrency=1)
    assert [trial.grade for trial in report.trials] == ["right", "wrong"]


@pytest.mark.parametrize(
    ("case", "score", "why"),
    [
        ({"goal": "Go"}, "f1", "Case 2: The scorer f1 needs `expected`"),
        ({"goal": "Go", "expected": "many"}, "numeric", "Case 2: 'many' is no number"),
        ({"goal": "Go", "expected": "x ="}, "tests", "Case 2: .* not valid Python"),
        ({"expected": "1"}, "exact", "Case 2: It has no `goal`"),
        ({"goal": "Go", "files": ["lost.txt"]}, "exact", "lost.txt does not exist"),
        ({"goal": "Go", "id": "1"}, "exact", "2 cases have the id '1'"),
        ({"goal": "Go"}, "exakt", "Did you mean 'exact'"),
    ],
)
def test_a_bad_case_is_found_before_any_is_run(case, score, why):
    author = saying("1")
    good = {"goal": "Go", "expected": "assert f(1)"}
    with pytest.raises(MoothallError, match=why):
        evaluate(Team("t", [author], checks=[]), [good, case], score=score)
    assert author.seen == []
