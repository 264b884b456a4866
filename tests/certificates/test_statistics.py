"""The exact bounds, the search for a threshold, and the test of live labels."""

import random

import pytest

from moothall.protocol.log.certifications import CaseOutcome
from moothall.rules.certification import bounds
from moothall.rules.certification.spot_checks import contradicts
from moothall.rules.certification.thresholds import cases_needed, search_thresholds


def outcomes(*groups):
    """Each group is a score, and how many of its answers are right and wrong."""
    return [
        CaseOutcome.model_construct(delivered=True, score=score, right=is_right)
        for score, right, wrong in groups
        for is_right in [True] * right + [False] * wrong
    ]


def threshold(*groups):
    passed = search_thresholds(outcomes(*groups), 0.05, 0.05).passed
    return passed and passed.threshold


@pytest.mark.parametrize(
    ("wrong", "count", "bound"), [(0, 59, 0.04951), (1, 93, 0.04999), (5, 100, 0.10225), (3, 3, 1)]
)
def test_bounds_are_clopper_and_pearsons(wrong, count, bound):
    assert bounds.upper_bound(wrong, count, 0.05) == pytest.approx(bound, abs=1e-5)


@pytest.mark.parametrize(
    ("right", "wrong", "passes"), [(58, 0, 0), (59, 0, 1), (91, 1, 0), (92, 1, 1)]
)
def test_five_percent_takes_59_deliveries_or_93_with_one_wrong(right, wrong, passes):
    assert (threshold((0, right, wrong)) is not None) == bool(passes)


def test_the_loosest_threshold_that_passes_is_chosen():
    assert threshold((1, 80, 0), (0.8, 40, 1), (0.3, 20, 20)) == 0.31


def test_a_few_top_scores_do_not_stop_the_search():
    assert threshold((1, 3, 0), (0.8, 70, 0)) == 0


def test_testing_stops_at_the_first_failure():
    assert threshold((1, 95, 5), (0.5, 300, 0), (0.1, 0, 50)) is None


def test_with_plenty_of_cases_scores_that_tell_nothing_do_not_cost_the_certificate():
    assert threshold((1, 97, 3), (0.5, 394, 6)) == 0


def test_the_cases_needed_allow_for_those_that_are_withheld():
    cuts = search_thresholds(outcomes((0, 30, 0)), 0.05, 0.05).cuts
    assert cases_needed(cuts, 60, 0.05, 0.05) == 118
    hopeless = search_thresholds(outcomes((0, 90, 10)), 0.05, 0.05).cuts
    assert cases_needed(hopeless, 100, 0.05, 0.05) is None


def test_a_team_that_is_just_too_often_wrong_at_every_threshold_is_seldom_certified():
    chance = random.Random(1)

    def is_certified():
        scores = [chance.randrange(5) / 4 for _ in range(80)]
        drawn = outcomes(*((s, right := chance.random() > 0.21, not right) for s in scores))
        return search_thresholds(drawn, 0.2, 0.1).passed is not None

    assert 0 < sum(is_certified() for _ in range(400)) <= 40


@pytest.mark.parametrize(("share", "low", "high"), [(0.05, 0, 10), (0.3, 195, 200)])
def test_looking_after_every_label_refutes_only_a_false_bound(share, low, high):
    chance = random.Random(2)
    runs = ([chance.random() < share for _ in range(300)] for _ in range(200))
    assert low <= sum(contradicts(labels, 0.05, 0.05) for labels in runs) <= high


def test_a_long_good_record_does_not_hide_a_change():
    assert contradicts([False] * 5000 + [True] * 10, 0.05, 0.05)
