"""`grounded` with `judge: true`, where a language model tests the claims."""

import re

import pytest
from support.grounding import verdict_on

from moothall import MoothallError, checks
from moothall.testing import ScriptedModel


def judged(draft, outcome):
    """Return the verdict of a judge that gives this outcome, and the prompt that it got."""
    judge = ScriptedModel([{"reason": "So I find.", "outcome": outcome}])
    return verdict_on(draft, check=checks.Grounded(judge=True, model=judge)), judge.prompts[-1]


def test_a_judge_tests_the_other_claims_against_the_cited_passages_alone():
    verdict, prompt = judged("Saltby is ugly [book].", "reject")
    assert (verdict.outcome, verdict.reason) == ("reject", "So I find.")
    assert "moorings for 85 boats" in prompt
    assert "Curlew" not in prompt


def test_a_judge_is_told_where_the_authors_words_end():
    _, prompt = judged("Saltby is safe [book].", "pass")
    _, authors_words, _ = re.split(r"END-\w{12}", prompt)
    assert authors_words.count("Saltby is safe") == prompt.count("Saltby is safe") == 2


def test_a_model_for_grounded_is_not_silently_unused():
    with pytest.raises(MoothallError, match="judge: true"):
        checks.Grounded(model="local")
