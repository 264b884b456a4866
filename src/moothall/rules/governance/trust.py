"""Compute an agent's trust record from its verdicts: a beta distribution over its chance to pass.

A verdict weighs more the harder its evidence is, and fades with time.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.team.trust import TrustMark, TrustRecord

_WEIGHTS = {
    "executed": 1.0,
    "approved": 1.0,
    "grounded": 0.7,
    "rule": 0.5,
    "agreed": 0.5,
    "judged": 0.3,
}
_HALF_LIFE = 30 * 86_400_000
_MAX_WEIGHT_PER_ASKER = 0.25
"""The most that all of one asker's rooms can weigh for anyone else, since askers choose the checks.

Against a prior of weight 2, that moves `trust` by less than 0.06.
"""
_HALF_SATURATION = 2
"""The weight of verdicts at which an asker's rooms count for half of that."""


def verdict_strength(verdict: VerdictSummary) -> tuple[bool, float]:
    """Return a sort key for verdicts: independent ones first, then by their kind of evidence."""
    return verdict.independence != "same_owner", _WEIGHTS[verdict.kind]


@dataclass
class MarkTotals:
    """The sum of one agent's marks in one asker's rooms."""

    counts: Counter[str] = field(default_factory=Counter)
    _weights: dict[tuple[str, bool], float] = field(default_factory=dict)
    _time: int = 0
    """The time up to which the weights have faded."""

    def add(self, mark: TrustMark, times: int = 1) -> None:
        self.counts[mark.what] += times
        if mark.time > self._time:
            decay = _decay(self._time, mark.time)
            self._weights = {key: weight * decay for key, weight in self._weights.items()}
            self._time = mark.time
        weight = times * _WEIGHTS[mark.kind] * _decay(mark.time, self._time)
        self._weights[mark.what, mark.own] = self._weight(mark.what, own=mark.own) + weight

    def evidence(self, now: int) -> tuple[float, float]:
        """Return the weight of the evidence for the agent, and of that against it."""
        # Where its owner chose the check, passes can only make up for rejections.
        not_made_up = self._weight("rejected", own=True) - self._weight("passed", own=True)
        rejected = self._weight("rejected", own=False) + max(not_made_up, 0)
        decay = _decay(self._time, now)
        return self._weight("passed", own=False) * decay, rejected * decay

    def _weight(self, what: str, *, own: bool) -> float:
        return self._weights.get((what, own), 0)


def build_record(
    by_asker: Mapping[str, MarkTotals], now: int, viewer: str | None = None
) -> TrustRecord:
    """Return the agent's record as `viewer` sees it, whose own verdicts count in full.

    Without a viewer, it is the public record.
    """
    good = bad = 1.0
    counts = Counter[str]()
    for asker, totals in by_asker.items():
        passed, rejected = totals.evidence(now)
        capped = _MAX_WEIGHT_PER_ASKER / (passed + rejected + _HALF_SATURATION)
        share = 1 if asker == viewer else capped
        good += share * passed
        bad += share * rejected
        counts.update(totals.counts)

    trust = good / (good + bad)
    uncertainty = (trust * (1 - trust) / (good + bad + 1)) ** 0.5
    return TrustRecord(
        trust=round(trust, 3), uncertainty=round(uncertainty, 3), askers=len(by_asker), **counts
    )


def _decay(since: int, until: int) -> float:
    return float(0.5 ** (max(until - since, 0) / _HALF_LIFE))


def search_weight(record: TrustRecord) -> float:
    """Return the factor for an agent's search score: 1 for a newcomer, and doubt raises it."""
    newcomer = TrustRecord()
    return (record.trust + record.uncertainty) / (newcomer.trust + newcomer.uncertainty)
