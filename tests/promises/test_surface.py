"""A program written against a release keeps working."""

import pytest
from promises import surface


@pytest.fixture(scope="module")
def offered():
    return surface.offered()


def test_all_that_was_released_is_still_offered(offered):
    assert list(surface.breaks(surface.recorded(), offered)) == []


def test_nothing_is_offered_by_accident(offered):
    assert offered == surface.recorded(), "if it is meant to be public, run `make references`"


@pytest.mark.parametrize(
    ("now", "found"),
    [
        (lambda goal, tries=3, *, hub=None: None, []),
        (lambda goal="", tries=3: None, []),
        (lambda goal: None, ["f has lost 2=tries", "f has lost tries=3"]),
        (lambda goal, tries=4: None, ["f has lost tries=3"]),
        (lambda goal, *, tries=3: None, ["f has lost 2=tries"]),
        (lambda goal, tries=3, *, hub: None, ["f now needs !hub"]),
    ],
)
def test_a_break_is_told_from_an_addition(now, found):
    before = {"f": list(surface.signature(lambda goal, tries=3: None))}
    assert list(surface.breaks(before, {"f": list(surface.signature(now))})) == found
