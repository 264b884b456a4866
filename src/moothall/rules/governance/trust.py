"""From an agent's marks to its record: a beta distribution over its chance of passing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.protocol.log.receipts import VerdictSummary
from moothall.protocol.team.trust import TrustMark, TrustRecord

_WEIGHTS = {"executed": 1.0, "approved": 1.0, "grounded": 0.7, "rule": 0.5, "judged": 0.3}
_HALF_LIFE = 30 * 86_400_000
_MOST_FROM_ANOTHER = 0.25
"""What all the rooms of one asker can weigh for anyone else, since askers choose the checks.

Against a prior of weight 2, that moves `trust` by less than 0.06.
"""
_HALF_OF_THAT = 2
"""The weight of verdicts at which an asker has half of that say."""


def verdict_strength(verdict: VerdictSummary) -> tuple[bool, float]:
    return verdict.independence != "same_owner", _WEIGHTS[verdict.kind]


@dataclass
class MarkTotals:
    """The sum of an agent's marks in one asker's rooms."""

    counts: Counter[str] = field(default_factory=Counter)
    _weights: dict[tuple[str, bool], float] = field(default_factory=dict)
    _time: int = 0
    """The weights have faded up to here."""

    def add(self, mark: TrustMark, times: int = 1) -> None:
        self.counts[mark.what] += times
        if mark.time > self._time:
            fading = _fading(self._time, mark.time)
            self._weights = {key: weight * fading for key, weight in self._weights.items()}
            self._time = mark.time
        weight = times * _WEIGHTS[mark.kind] * _fading(mark.time, self._time)
        self._weights[mark.what, mark.own] = self._weight(mark.what, own=mark.own) + weight

    def evidence(self, now: int) -> tuple[float, float]:
        """For the agent, and against it."""
        # Where its owner chose the check, passes can only make up for rejections.
        unmade = self._weight("rejected", own=True) - self._weight("passed", own=True)
        rejected = self._weight("rejected", own=False) + max(unmade, 0)
        fading = _fading(self._time, now)
        return self._weight("passed", own=False) * fading, rejected * fading

    def _weight(self, what: str, *, own: bool) -> float:
        return self._weights.get((what, own), 0)


def build_record(
    by_asker: Mapping[str, MarkTotals], now: int, viewer: str | None = None
) -> TrustRecord:
    """The viewer's own verdicts count in full. Without a viewer, it is the public record."""
    good = bad = 1.0
    counts = Counter[str]()
    for asker, dealings in by_asker.items():
        passed, rejected = dealings.evidence(now)
        share = 1 if asker == viewer else _MOST_FROM_ANOTHER / (passed + rejected + _HALF_OF_THAT)
        good += share * passed
        bad += share * rejected
        counts.update(dealings.counts)

    trust = good / (good + bad)
    uncertainty = (trust * (1 - trust) / (good + bad + 1)) ** 0.5
    return TrustRecord(
        trust=round(trust, 3), uncertainty=round(uncertainty, 3), askers=len(by_asker), **counts
    )


def _fading(since: int, until: int) -> float:
    return float(0.5 ** (max(until - since, 0) / _HALF_LIFE))


def search_weight(record: TrustRecord) -> float:
    """What a search multiplies by. It gives the benefit of the doubt, and is 1 for a newcomer."""
    newcomer = TrustRecord()
    return (record.trust + record.uncertainty) / (newcomer.trust + newcomer.uncertainty)
