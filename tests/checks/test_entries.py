"""A check that `moothall.checks` exports can be named in a team file."""

from pathlib import Path

from moothall import checks
from moothall.checks.check import Check
from moothall.checks.entries import CHECKS, parse_check_flags


def test_every_exported_name_is_a_check_with_a_key_of_its_own():
    exported = [getattr(checks, name) for name in checks.__all__]
    assert all(issubclass(each, Check) for each in exported)
    assert list(CHECKS.values()) == exported


def test_a_flag_names_a_check_and_may_set_its_main_option():
    parsed = parse_check_flags(["max_words=5", "safe"], Path())
    assert parsed == (checks.MaxWords(5), checks.Safe())
