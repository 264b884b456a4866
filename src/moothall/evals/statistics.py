"""Estimate shares and differences, with their 95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, pvariance

from moothall.protocol.values import Value

_Z = NormalDist().inv_cdf(0.975)

Clusters = Sequence[Sequence[float]]
"""Values from 0 to 1. Those of one cluster, such as the repeats of a case, are not independent."""


class Estimate(Value):
    """A value with its 95% interval. The value is None if nothing was counted."""

    value: float | None
    low: float
    high: float


def share(clusters: Clusters) -> Estimate:
    """Return the mean of the clusters' means, with Wilson's interval.

    The interval is that of as many independent values as would vary as much as the clusters do.
    """
    means = [fmean(cluster) for cluster in clusters if cluster]
    if not means:
        return Estimate(value=None, low=0, high=1)
    mean = fmean(means)
    variance = pvariance([*means, 0, 1])  # padded, since a few clusters can agree by luck
    value_count = sum(map(len, clusters))
    effective_count = min(len(means) * max(mean * (1 - mean) / variance, 1), value_count)
    pull = _Z**2 / effective_count
    centre = mean + pull / 2
    half_width = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    return _rounded(mean, (centre - half_width) / (1 + pull), (centre + half_width) / (1 + pull))


def difference(gains: Sequence[float]) -> Estimate:
    """Return the mean of paired gains, each from -1 to 1, with Bonett and Price's interval."""
    padded = [*gains, 1, -1]  # their method adds one gain and one loss
    centre = fmean(padded)
    half_width = _Z * math.sqrt(pvariance(padded) / len(padded))
    return _rounded(fmean(gains), max(centre - half_width, -1), min(centre + half_width, 1))


def sign_test(wins: int, losses: int) -> float:
    """Return how often a fair coin would fall at least this unevenly, either way."""
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return float(min(2 * tail / 2 ** (wins + losses), 1))


def _rounded(value: float, low: float, high: float) -> Estimate:
    # Adding 0 turns -0.0 into 0.0.
    return Estimate(value=round(value, 4), low=round(low, 4) + 0, high=round(high, 4))
