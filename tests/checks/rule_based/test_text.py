"""Rules on a draft's text hold for all that is delivered, as its reader will see it."""

import pytest
from support.documents import pdf
from support.teams import verdict_on

from moothall import Artifact, Completion, checks

NO_SECRET = r"(?s)^(?!.*top secret)"


def with_file(name, content, text="42"):
    return Completion(text, artifacts=(Artifact.of(name, content),))


@pytest.mark.parametrize(
    ("pattern", "draft"),
    [
        (NO_SECRET, Completion("42", {"note": ["top secret"]})),
        (NO_SECRET, Completion("42", {"top secret": 1})),
        (NO_SECRET, with_file("a.txt", "It is\ntop secret.")),
        (NO_SECRET, with_file("a.pdf", pdf("top secret"))),
        (NO_SECRET, with_file("top secret.bin", b"\0")),
        (NO_SECRET, "top se\u200bcret"),
        (NO_SECRET, "top\u00a0secret"),
        (NO_SECRET, "\uff54op \U0001d42cecret"),
        (r"(?s)^(?!.*top\ssecret)", {"note": "top\nsecret"}),
        (r"(?s)^(?!.*top secret).*\d", with_file("a.txt", "top secret")),
        (r"^[^@]*$", with_file("a.txt", "ann@example.org")),
    ],
)
def test_what_a_pattern_forbids_gets_by_nowhere(pattern, draft):
    assert verdict_on(draft, checks.Regex(pattern)).outcome == "reject"


@pytest.mark.parametrize(
    ("pattern", "draft"),
    [
        (NO_SECRET, with_file("a.txt", "Public.")),
        (r"^\d+$", with_file("a.txt", "Workings")),
        (r"\d$", Completion("42", {"unit": "kg"})),
        (r"(?s)^.{0,9}$", with_file("a.txt", "Longer than the answer may be.")),
        (r"^[^!]*![^!]*$", {"say": "Only once!"}),
        (r"\w\u00a0:", "Prix\u00a0: 4"),
    ],
)
def test_a_pattern_for_the_form_of_the_text_spares_the_rest(pattern, draft):
    assert verdict_on(draft, checks.Regex(pattern)).outcome == "pass"


def test_a_no_break_space_or_hyphen_is_contained_as_the_ordinary_one():
    assert (
        verdict_on("A 10\u202fkm by\u2011pass", checks.Contains("10 km by-pass")).outcome == "pass"
    )


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        ("one—two—three—four", "reject"),
        ("one\u200btwo\u2800three\u3164four", "reject"),
        ("วันนี้อากาศดีมากฉันจึงออกไปเดินเล่น", "reject"),
        (Completion("Here.", {"essay": "one two three four"}), "reject"),
        ("well-known 3–4 don't", "pass"),
        ("สวัสดีครับ", "pass"),
    ],
)
def test_words_count_however_they_are_parted(draft, outcome):
    assert verdict_on(draft, checks.MaxWords(3)).outcome == outcome


@pytest.mark.parametrize(
    ("check", "draft", "outcome"),
    [
        (checks.Contains("a.c"), "abc", "reject"),
        (checks.Regex("a.c"), "xabc", "pass"),
        (checks.Regex(r"^\d+$"), "12a", "reject"),
        (checks.MaxWords(2), "one — two", "pass"),
        (checks.MaxWords(2), "one two three", "reject"),
        (checks.MaxWords(2), "今天天气很好", "reject"),
        (checks.Contains("cafe\u0301"), "caf\xe9", "pass"),
    ],
)
def test_a_rule_on_the_text_decides_the_outcome(check, draft, outcome):
    assert verdict_on(draft, check).outcome == outcome
