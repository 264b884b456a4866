"""JSON is extracted from a reply, and validated exactly."""

import pytest
from support.teams import saying

from moothall import Completion, Team, checks
from moothall.parsing.json_reply import extract_json
from moothall.parsing.json_schema import find_schema_error


@pytest.mark.parametrize(
    ("text", "schema", "fits"),
    [
        ("19.99", {"multipleOf": 0.01}, True),
        ("0.3", {"multipleOf": 0.1}, True),
        ("1e308", {"multipleOf": 0.1}, True),
        ("19.995", {"multipleOf": 0.01}, False),
        ("19.990000000000000001", {"multipleOf": 0.01}, False),
        ("9007199254740993", {"multipleOf": 2.0}, False),
        ("0.30000000000000000001", {"maximum": 0.3}, False),
        ("0.30000000000000000001", {"exclusiveMinimum": 0.3}, True),
        ("9007199254740993.0", {"maximum": 9007199254740992}, False),
        ("1.00000000000000000001", {"type": "integer"}, False),
        ("2.0", {"type": "integer", "enum": [2]}, True),
        ("0.50", {"const": 0.5}, True),
        ("[0.1, 0.10]", {"uniqueItems": True}, False),
        ("1e-999999999", {"type": "number"}, False),
    ],
)
def test_numbers_are_read_as_they_are_written(text, schema, fits):
    if fits:
        assert extract_json(text, schema) == float(text)
    else:
        with pytest.raises(ValueError, match=r"at \$|no valid JSON"):
            extract_json(text, schema)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", "2023-02-29"),
        ("date", "2024-02-29", "20240229"),
        ("date-time", "2024-02-29T10:00:00Z", "2024-02-29 at ten"),
        ("time", "10:00:00+01:00", "25:00:00Z"),
        ("duration", "P3DT4H", "3 days"),
        ("email", "ann@example.org", "ann at@ example"),
        ("hostname", "example.org", "-example..org"),
        ("uri", "https://example.org/a?b", "not an address"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
        ("ipv4", "192.0.2.1", "192.0.2.256"),
    ],
)
def test_formats_are_enforced(name, good, bad):
    assert find_schema_error(good, {"format": name}, formats=True) is None
    assert f"is not a '{name}'" in find_schema_error(bad, {"format": name}, formats=True)


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        (Completion("", {"price": 19.99, "day": "2026-01-31", "note": "x"}), ""),
        (Completion("", {"price": 19.991}), "19.991 is not a multiple of 0.01"),
        (Completion('{"day": "2026-02-31"}'), "is not a 'date'"),
    ],
)
def test_the_check_enforces_exact_numbers_and_formats(draft, reason):
    properties = {
        "price": {"multipleOf": 0.01},
        "day": {"format": "date"},
        "note": {"format": "own"},
    }
    team = Team(
        "t", [saying(draft)], checks=[checks.JsonSchema({"properties": properties})], attempts=1
    )
    verdict = team.run_sync("Go").verdicts[-1]
    assert verdict.outcome == ("reject" if reason else "pass")
    assert reason in verdict.reason


def test_a_value_that_a_broken_one_follows_is_not_taken_for_the_answer():
    with pytest.raises(ValueError, match="no valid JSON"):
        extract_json('Not {"n": 1} but {"n": 2,}', {"type": "object"})
    assert extract_json('Not {"n": 1,} but {"n": 2}', {"type": "object"}) == {"n": 2}


@pytest.mark.parametrize(("text", "fits"), [("12", True), ("12\n", False), ("١٢", False)])
def test_a_pattern_is_read_as_the_specification_reads_it(text, fits):
    assert (find_schema_error(text, {"pattern": r"^\d+$"}, formats=True) is None) == fits


def test_an_example_that_fits_does_not_stand_in_for_an_answer_that_does_not():
    schema = {"properties": {"n": {"type": "number"}}}
    with pytest.raises(ValueError, match="several JSON values"):
        extract_json('For example {"n": 1}. My answer: {"n": "many"}', schema)


def test_a_key_with_two_values_is_no_json():
    with pytest.raises(ValueError, match="no valid JSON"):
        extract_json('{"price": -5, "price": 5}', {"type": "object"})
