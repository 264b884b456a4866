import unittest

from durations import parse_duration


class ParseDuration(unittest.TestCase):
    def test_one_unit(self):
        assert parse_duration("2m") == 120

    def test_several_units(self):
        assert parse_duration("1h 30m") == 5400
