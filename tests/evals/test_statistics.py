"""The intervals and the sign test in evals' reports."""

import random

import pytest

from moothall.evals.statistics import difference, share, sign_test


def test_shares_have_wilsons_interval():
    assert dict(share([[1]] * 81 + [[0]] * 182)) == {"value": 0.308, "low": 0.2553, "high": 0.3662}
    assert dict(share([[0]] * 20)) == {"value": 0, "low": 0, "high": 0.1611}
    assert share([]).value is None


def test_repeats_narrow_an_interval_only_as_far_as_they_differ():
    once = share([[1], [0]] * 10)
    alike = share([[1] * 5, [0] * 5] * 10)
    mixed = share([[1, 1, 1, 0, 0], [1, 0, 0, 1, 0]] * 10)
    assert once == alike
    assert share([[1] * 5] * 9 + [[1, 1, 1, 1, 0.5]]).low < share([[1] * 5] * 10).low
    assert once.low < mixed.low < mixed.high < once.high


def test_the_sign_test_is_exact():
    assert [sign_test(*split) for split in ((0, 0), (5, 0), (2, 8))] == [1, 0.0625, 0.109375]
    assert sign_test(3000, 2000) < 1e-40


@pytest.mark.parametrize("repeats", [1, 4])
def test_intervals_cover_the_truth_about_19_times_in_20(repeats):
    rng = random.Random(1)
    shares = gains = 0
    for _ in range(400):
        chances = [rng.random() for _ in range(30)]
        ours = [[rng.random() < chance for _ in range(repeats)] for chance in chances]
        theirs = [[rng.random() < 0.8 * chance for _ in range(repeats)] for chance in chances]
        found = share(ours)
        gain = difference([(sum(a) - sum(b)) / repeats for a, b in zip(ours, theirs, strict=True)])
        shares += found.low <= 0.5 <= found.high
        gains += gain.low <= 0.1 <= gain.high
    assert 368 <= shares <= 398
    assert 368 <= gains <= 399
