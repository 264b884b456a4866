"""Find the loosest threshold that keeps a bound on wrong answers, by Learn-then-Test.

The thresholds are tested from strict to loose, and testing stops at the first that fails. A false
bound is then issued only if the first false one passes its test, so trying many costs nothing.
Where testing starts depends on the scores alone, and never on which answers were wrong.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from moothall.protocol.log.certifications import CaseOutcome
from moothall.rules.certification import bounds

_THRESHOLDS = [hundredths / 100 for hundredths in range(100, -1, -1)]
_FIRST_SHARE = 0.2
"""The share of deliveries that the first test takes in. Among fewer, one error would stop it."""
_SPARE_SHARE = 0.2
"""The share of the risk that is kept for all deliveries together, in case scores tell nothing."""
_PLENTY = 3
"""It is kept only with this many times the fewest deliveries that could pass."""


class Cut(NamedTuple):
    """What a threshold leaves of the cases."""

    threshold: float
    delivered: int
    wrong: int


class Search(NamedTuple):
    """How the tests went."""

    cuts: list[Cut]
    """Each different set of deliveries under its loosest threshold, strictest first."""
    passed: Cut | None
    """The last to pass."""
    failed: Cut | None
    """The one at which testing stopped."""


def search_thresholds(outcomes: Sequence[CaseOutcome], max_wrong: float, risk: float) -> Search:
    """Test that at most `max_wrong` are wrong. `risk` is the chance to pass where more are."""
    cuts = _cuts(outcomes)
    if not cuts:
        return Search(cuts, None, None)
    *stricter, loosest = cuts
    has_plenty = loosest.delivered >= _PLENTY * bounds.fewest_deliveries(max_wrong, risk)
    spare = risk * _SPARE_SHARE if has_plenty else 0
    fewest = bounds.fewest_deliveries(max_wrong, risk - spare)

    def passes(cut: Cut, at_risk: float) -> bool:
        return bounds.chance_of_at_most(cut.wrong, cut.delivered, max_wrong) <= at_risk

    passed = None
    for cut in stricter:
        if cut.delivered < max(fewest, loosest.delivered * _FIRST_SHARE):
            continue
        if not passes(cut, risk - spare):
            has_second_chance = spare and passes(loosest, spare)
            return Search(cuts, loosest, None) if has_second_chance else Search(cuts, passed, cut)
        passed = cut
    return Search(cuts, loosest, None) if passes(loosest, risk) else Search(cuts, passed, loosest)


def cut_at(outcomes: Sequence[CaseOutcome], threshold: float) -> Cut:
    """Return what this threshold leaves. An answer without a score has a score of 0."""
    kept = [each for each in outcomes if each.delivered and each.score >= threshold]
    return Cut(threshold, len(kept), sum(not each.right for each in kept))


def cases_needed(cuts: Sequence[Cut], cases: int, max_wrong: float, risk: float) -> int | None:
    """Return about how many cases would show the bound, if further ones went as these did."""
    needs = []
    for cut in cuts:
        deliveries = bounds.deliveries_needed(cut.wrong / cut.delivered, max_wrong, risk)
        if deliveries and cut.delivered >= cuts[-1].delivered * _FIRST_SHARE:
            needs.append(max(math.ceil(deliveries * cases / cut.delivered), cases + 1))
    return min(needs, default=None)


def _cuts(outcomes: Sequence[CaseOutcome]) -> list[Cut]:
    lowest_first = sorted((each.score, each.right) for each in outcomes if each.delivered)
    delivered = 0
    wrong = 0
    by_count = {}
    for threshold in _THRESHOLDS:
        while lowest_first and lowest_first[-1][0] >= threshold:
            _, is_right = lowest_first.pop()
            delivered += 1
            wrong += not is_right
        by_count[delivered] = Cut(threshold, delivered, wrong)
    return [cut for cut in by_count.values() if cut.delivered]
