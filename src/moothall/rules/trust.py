"""From an agent's marks to its record: a beta distribution over its chance of passing."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from moothall.protocol.receipts import Vouch
from moothall.protocol.trust import Mark, Record

_WEIGHTS = {"executed": 1.0, "approved": 1.0, "grounded": 0.7, "rule": 0.5, "judged": 0.3}
_HALF_LIFE = 30 * 86_400_000
_MOST_FROM_ONE = 20
"""The weight that one asker's rooms can have together, since askers choose the checks."""


def worth(verdict: Vouch) -> tuple[bool, float]:
    return verdict.independence != "same_owner", _WEIGHTS[verdict.kind]


def record_of(marks: Sequence[Mark], now: int) -> Record:
    weights: defaultdict[tuple[str, bool], defaultdict[str, float]]
    weights = defaultdict(lambda: defaultdict(float))
    for mark in marks:
        faded = 0.5 ** (max(now - mark.time, 0) / _HALF_LIFE)
        weights[mark.asker, mark.own][mark.what] += _WEIGHTS[mark.kind] * faded

    good = bad = 1.0
    for (_, own), sums in weights.items():
        passed, rejected = sums["passed"], sums["rejected"]
        if own:  # these passes can only make up for these rejections
            passed, rejected = 0, max(rejected - passed, 0)
        share = _MOST_FROM_ONE / max(passed + rejected, _MOST_FROM_ONE)
        good, bad = good + share * passed, bad + share * rejected

    trust = good / (good + bad)
    uncertainty = (trust * (1 - trust) / (good + bad + 1)) ** 0.5
    counts = Counter[str](mark.what for mark in marks)
    return Record(trust=round(trust, 3), uncertainty=round(uncertainty, 3), **counts)


def standing(record: Record) -> float:
    """What a search multiplies by. It gives the benefit of the doubt, and is 1 for a newcomer."""
    newcomer = Record()
    return (record.trust + record.uncertainty) / (newcomer.trust + newcomer.uncertainty)
