"""Scores on verdicts, the threshold that withholds low ones, and checks that abstain."""

import json

import pytest
from support.teams import saying

from moothall import Team, Verdict

ABSTAINS = Verdict("inconclusive", "Not my field", abstains=True)


def run(*verdicts, more=(), **options):
    author = saying("Draft", "Another")
    checks = [lambda draft, verdict=verdict: verdict for verdict in verdicts]
    return Team("t", [author], checks=[*checks, *more], **options).run_sync("Go"), author


def scored(score):
    return Verdict("pass", score=score)


def test_an_answer_has_the_lowest_score_of_its_checks():
    result, _ = run(scored(0.9), True, scored(0.7), min_score=0.7)
    assert result.score == 0.7
    assert [each.score for each in result.receipt.verdicts] == [0.9, None, 0.7]


@pytest.mark.parametrize(("verdict", "why"), [(scored(0.69), "score of 0.69"), (True, "No check")])
def test_an_answer_under_the_threshold_is_withheld_without_another_draft(verdict, why):
    result, author = run(verdict, min_score=0.7)
    assert (result.status, result.answer, len(author.seen)) == ("rejected", None, 1)
    assert why in result.reason


def test_nobody_is_asked_to_approve_an_answer_that_is_withheld_anyway():
    result, _ = run(scored(0.1), more=["approval"], min_score=0.7)
    assert (result.status, result.questions) == ("rejected", [])


@pytest.mark.parametrize("score", [0, 1.0, 1e-7, 2 / 3])
def test_a_score_is_written_as_javascript_would_write_it(score):
    result, _ = run(scored(score))
    written = json.dumps(result.receipt.model_dump(mode="json")["verdicts"][0]["score"])
    assert written in ("0", "1", "0.6667")


def test_a_check_that_abstains_adds_no_assurance():
    result, _ = run(True, ABSTAINS)
    assert [each.outcome for each in result.receipt.verdicts] == ["pass", "inconclusive"]
    assert [each.outcome for each in result.receipt.passes] == ["pass"]


@pytest.mark.parametrize("output", [None, {}])
def test_abstaining_delivers_nothing_that_no_check_has_passed(output):
    author = saying("{}")
    team = Team("t", [author], checks=[lambda draft: ABSTAINS], output=output)
    assert team.run_sync("Go").status == "inconclusive"
