"""How verdicts add up to an agent's trust record."""

from collections import defaultdict

import pytest

from moothall.protocol.team.trust import TrustMark, TrustRecord
from moothall.rules.governance.trust import MarkTotals, build_record, search_weight

DAY = 86_400_000


def record(*runs, now=0, viewer="ann"):
    """Each run is how many marks, and how they differ from an executed pass in Ann's room."""
    usual = TrustMark("a", "passed", "executed", "ann", False, 0)
    by_asker = defaultdict(MarkTotals)
    for count, differences in runs:
        mark = usual._replace(**differences)
        by_asker[mark.asker].add(mark, count)
    return build_record(by_asker, now, viewer)


def test_trust_grows_with_passes_and_its_uncertainty_shrinks():
    few = record((2, {}))
    many = record((18, {}))
    assert (record(), few.trust, many.trust) == (TrustRecord(), 0.75, 0.95)
    assert TrustRecord().uncertainty > few.uncertainty > many.uncertainty


def test_an_opinion_counts_for_less_than_a_test_run():
    assert 0.5 < record((4, {"kind": "judged"})).trust < record((4, {})).trust


def test_a_verdict_loses_half_its_weight_in_a_month():
    assert record((4, {}), now=30 * DAY).trust == record((2, {})).trust


def test_an_owners_own_checks_cannot_raise_it_but_can_lower_it():
    own = {"own": True}
    rejected = {"own": True, "what": "rejected"}
    assert record((50, own)).trust == record((50, own), (3, rejected)).trust == 0.5
    assert record((3, rejected)).trust == record((50, own), (3, {"what": "rejected"})).trust == 0.2


def test_marks_fade_alike_in_whichever_order_they_are_read():
    old = (4, {"what": "rejected"})
    new = (2, {"time": 30 * DAY})
    assert record(old, new, now=30 * DAY) == record(new, old, now=30 * DAY)
    assert record(old, new, now=30 * DAY).trust == 0.5


@pytest.mark.parametrize("what", ["passed", "rejected"])
@pytest.mark.parametrize("before", ["passed", "rejected"])
@pytest.mark.parametrize("askers", [0, 1, 2, 5, 50])
def test_one_asker_moves_what_others_see_only_a_little(what, before, askers):
    others = [(30, {"asker": str(number), "what": before}) for number in range(askers)]
    flood = [(10**6, {"what": what, "own": own}) for own in (False, True)]
    was = record(*others, viewer="bob")
    now = record(*others, *flood, viewer="bob")
    assert 0 < abs(now.trust - was.trust) < 0.06
    assert abs(search_weight(now) - search_weight(was)) < 0.1
    assert record(*others, *flood).trust == (what == "passed")


def test_many_askers_who_agree_make_a_public_record():
    seen = record(*((50, {"asker": str(number)}) for number in range(20)))
    assert (round(seen.trust, 2), seen.askers, seen.passed) == (0.85, 20, 1000)


def test_a_newcomer_stands_above_a_middling_agent_and_below_a_proven_one():
    middling = record((10, {}), (10, {"what": "rejected"}))
    assert (
        search_weight(middling)
        < search_weight(TrustRecord())
        == 1
        < search_weight(record((10, {})))
    )
