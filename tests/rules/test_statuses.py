"""A room's statuses, and the events that move a room between them, as the manual draws them."""

from collections import defaultdict
from itertools import pairwise
from typing import get_args

from support.random_rooms import FLOW_NAMES, played_rooms

from moothall.protocol.log.facts import FINAL_ENDINGS, Status

MOVES = {
    ("running", "waiting"): {"waiting", "paused"},
    ("running", "delivered"): {"ended"},
    ("running", "rejected"): {"ended"},
    ("running", "inconclusive"): {"ended"},
    ("running", "exhausted"): {"ended"},
    ("running", "failed"): {"ended"},
    ("running", "cancelled"): {"ended"},
    ("waiting", "running"): {"replied", "resumed", "dismissed", "replaced"},
    ("waiting", "exhausted"): {"ended"},
    ("waiting", "cancelled"): {"ended"},
    ("inconclusive", "running"): {"resumed"},
    ("inconclusive", "cancelled"): {"ended"},
    ("exhausted", "running"): {"resumed"},
    ("exhausted", "cancelled"): {"ended"},
    ("failed", "running"): {"resumed"},
    ("failed", "cancelled"): {"ended"},
}
"""For each change from one status to another, the kinds of event that make it."""


def test_random_rooms_make_every_move_of_the_table_and_no_other():
    seen = defaultdict(set)
    for played in (played for flow in FLOW_NAMES for played in played_rooms(flow)):
        assert played.states[0].status == "running"
        for (before, after), fact in zip(pairwise(played.states), played.facts[1:], strict=True):
            if before.status != after.status:
                seen[before.status, after.status].add(type(fact).__name__.lower())
    assert seen == MOVES


def test_only_the_final_endings_have_no_move_out_of_them():
    assert set(get_args(Status)) - {before for before, _ in MOVES} == set(FINAL_ENDINGS)
