"""Exact binomial tests and bounds for a share of wrong answers."""

import math

_MAX_CASES = 1_000_000


def chance_of_at_most(wrong: int, count: int, share: float) -> float:
    """Return how likely at most `wrong` of `count` answers are to be wrong, at this true share."""
    if wrong >= count or share <= 0:
        return 1
    if share >= 1:
        return 0
    return min(math.fsum(_chance_of_exactly(each, count, share) for each in range(wrong + 1)), 1)


def upper_bound(wrong: int, count: int, risk: float) -> float:
    """Return Clopper and Pearson's bound, which the true share exceeds with a chance of `risk`."""
    low, high = 0.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        if chance_of_at_most(wrong, count, middle) > risk:
            low = middle
        else:
            high = middle
    return high


def fewest_deliveries(max_wrong: float, risk: float) -> int:
    """Return how many deliveries it takes to show the bound, if none of them is wrong."""
    return math.ceil(math.log(risk) / math.log1p(-max_wrong))


def deliveries_needed(share: float, max_wrong: float, risk: float) -> int | None:
    """Return about how many deliveries would show the bound, if this share of them were wrong."""
    count = fewest_deliveries(max_wrong, risk)
    while share < max_wrong and count < _MAX_CASES:
        if chance_of_at_most(math.ceil(share * count), count, max_wrong) <= risk:
            return count
        count += 1 + count // 20
    return None


def _chance_of_exactly(wrong: int, count: int, share: float) -> float:
    ways = math.lgamma(count + 1) - math.lgamma(wrong + 1) - math.lgamma(count - wrong + 1)
    return math.exp(ways + wrong * math.log(share) + (count - wrong) * math.log1p(-share))
