"""Shares and differences, with their 95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, pvariance

from moothall.protocol.log.studies import Estimate as Estimate

_Z = NormalDist().inv_cdf(0.975)

Clusters = Sequence[Sequence[float]]
"""Values from 0 to 1. Those of one cluster, such as the repeats of a case, are not independent."""


def share(clusters: Clusters) -> Estimate:
    """Wilson's interval, for as many independent values as would vary as the clusters do."""
    if not (means := [fmean(cluster) for cluster in clusters if cluster]):
        return Estimate(value=None, low=0, high=1)
    mean, count, most = fmean(means), float(len(means)), sum(map(len, clusters))
    spread = pvariance([*means, 0, 1])  # padded, since a few clusters can agree by luck
    count = min(count * max(mean * (1 - mean) / spread, 1), most)
    pull = _Z**2 / count
    centre, half = mean + pull / 2, math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    return _estimate(mean, (centre - half) / (1 + pull), (centre + half) / (1 + pull))


def difference(gains: Sequence[float]) -> Estimate:
    """Of pairs, each from -1 to 1. Bonett and Price's interval adds one gain and one loss."""
    padded = [*gains, 1, -1]
    centre, half = fmean(padded), _Z * math.sqrt(pvariance(padded) / len(padded))
    return _estimate(fmean(gains), max(centre - half, -1), min(centre + half, 1))


def sign_test(wins: int, losses: int) -> float:
    """How often a fair coin would fall at least this unevenly, either way."""
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return float(min(2 * tail / 2 ** (wins + losses), 1))


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 4), low=round(low, 4) + 0, high=round(high, 4))
