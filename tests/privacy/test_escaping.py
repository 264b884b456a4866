"""An original is escaped as the place that it returns to demands."""

import ast
import csv
import json
import sqlite3

import pytest

from moothall.privacy.escaping import restore_escaped
from moothall.privacy.placeholders import Original

CODE = "BCDFGHJKLM"
AWKWARD = ["Smith, John", "Sean O'Brien", 'Al "Red" Fox', "1 Mill Lane\nLeeds", r"a\b;c<d"]
READERS = {
    "csv": ("a,b\n{},5\n", lambda text: list(csv.reader(text.splitlines(True)))[1][0]),
    "tsv": (
        'a\tb\n"{}"\t5\n',
        lambda t: list(csv.reader(t.splitlines(True), delimiter="\t"))[1][0],
    ),
    "json": ('{{"to": "{}"}}', lambda text: json.loads(text)["to"]),
    "py": ("'{}'", ast.literal_eval),
    "sql": ("SELECT '{}'", lambda text: sqlite3.connect(":memory:").execute(text).fetchone()[0]),
    "": ("It's:\n```python\n'{}'\n```", lambda text: ast.literal_eval(text.split("\n")[2])),
}


def restored(text, value, language):
    return restore_escaped(text.format(f"NAME_{CODE}"), {CODE: Original("NAME", value)}, language)


@pytest.mark.parametrize("language", READERS)
def test_an_original_is_quoted_as_its_place_demands(language):
    text, read = READERS[language]
    assert [read(restored(text, value, language)) for value in AWKWARD] == AWKWARD


def test_an_original_in_prose_is_not_escaped():
    assert restored("Ask '{}', please", "O'Brien", "") == "Ask 'O'Brien', please"


def test_an_original_that_was_found_escaped_is_not_escaped_again():
    assert restored('a\n"{}"\n', 'pa""ss', "csv") == 'a\n"pa""ss"\n'
    assert restored('["{}"]', r"Jos\u00e9", "json") == r'["Jos\u00e9"]'


def test_an_original_in_html_gets_entities():
    assert restored("<p>{}</p>", "A<b", "html") == "<p>A&lt;b</p>"
