"""From verdicts to records, and from records to who is found."""

import numpy as np

from moothall.protocol.trust import Mark, Record
from moothall.rules.trust import record_of, standing
from moothall.search.index import Index

DAY = 86_400_000


def record(*runs, now=0):
    """Each run is how many marks, and how they differ from an executed pass in Ann's room."""
    usual = Mark("a", "passed", "executed", "ann", False, 0)
    return record_of([usual._replace(**own) for count, own in runs for _ in range(count)], now)


def test_trust_grows_with_passes_and_its_uncertainty_shrinks():
    few, many = record((2, {})), record((18, {}))
    assert (record(), few.trust, many.trust) == (Record(), 0.75, 0.95)
    assert Record().uncertainty > few.uncertainty > many.uncertainty


def test_an_opinion_counts_for_less_than_a_test_run_and_both_fade():
    assert 0.5 < record((4, {"kind": "judged"})).trust < record((4, {})).trust
    assert record((4, {}), now=30 * DAY).trust == record((2, {})).trust


def test_an_owners_own_checks_cannot_raise_it_but_can_lower_it():
    own, rejected = {"own": True}, {"own": True, "what": "rejected"}
    assert record((50, own)).trust == record((50, own), (3, rejected)).trust == 0.5
    assert record((3, rejected)).trust == record((50, own), (3, {"what": "rejected"})).trust == 0.2


def test_one_asker_cannot_outweigh_all_the_others():
    others = [(20, {"asker": name}) for name in "bcd"]
    assert record(*others, (1000, {"what": "rejected"})).trust > 0.7


def test_a_newcomer_stands_above_a_middling_agent_and_below_a_proven_one():
    middling = record((10, {}), (10, {"what": "rejected"}))
    assert standing(middling) < standing(Record()) == 1 < standing(record((10, {})))


def test_a_weight_reorders_a_search_by_meaning_too():
    index, vectors = Index(), np.eye(3, dtype=np.float32)
    for key, vector in zip("abc", ([1, 0, 0], [0.9, 0.1, 0], [0, 0, 1]), strict=True):
        index.put(key, "text", [np.float32(vector).tobytes()])
    query = vectors[0].tobytes()
    assert [key for key, _ in index.rank("q", query)] == ["a", "b", "c"]
    assert [key for key, _ in index.rank("q", query, None, {"a": 0.6})] == ["b", "a", "c"]
