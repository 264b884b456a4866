"""The `sql` tool."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import write
from support.teams import using

from moothall import Agent, Artifact, Team, tools
from moothall.testing import ScriptedModel, Use
from moothall.tools import sql


@pytest.fixture
def shop():
    with closing(sqlite3.connect("my shop.db")) as db:
        db.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE items (id, name);"
            "INSERT INTO items VALUES (1, 'rye')"
        )
    return Path("my shop.db")


@pytest.mark.parametrize("in_room", [False, True])
def test_sql_joins_a_database_with_a_table_of_text(shop, in_room):
    sales = write("sales 2026.csv", 'id;"unit ""price"""\n1;2,5\n1;1,25\n')
    query = 'SELECT name, sum("unit ""price""") AS total FROM items JOIN sales_2026 USING (id)'
    tool, files = (tools.Sql(), [shop, sales]) if in_room else (tools.Sql([shop, sales]), [])
    assert using(tool, Use("sql", query=query), files=files)[0][0].text == "name,total\nrye,3.75\n"


AMOUNTS = Artifact.of("a.csv", "amount\n1\n")


def test_a_misspelt_column_in_double_quotes_is_an_error_and_not_a_string():
    [seen], _ = using("sql", Use("sql", query='SELECT sum("amout") FROM a'), files=[AMOUNTS])
    assert seen.text == "no such column: amout"


def test_double_quotes_inside_a_string_are_left_alone():
    query = "SELECT '\"x\"', value FROM json_each('[7]')"
    [seen], _ = using("sql", Use("sql", query=query), files=[AMOUNTS])
    assert seen.text.endswith('"""x""",7\n')


def test_the_model_is_told_why_a_file_was_left_out():
    ambiguous = Artifact.of("b.csv", "day\n01/02/2026\n")
    assert "could have day first" in sql._describe([AMOUNTS, ambiguous])


def test_sql_delivers_nothing_over_a_workbook_that_cannot_be_read():
    model = ScriptedModel(["It is 5."])
    team = Team("t", [Agent("a", model=model, tools=["sql"])], checks=[])
    result = team.run_sync("Sum it", files=[Artifact.of("cut.xlsx", b"PK\3\4\x14\0\0\0\x08\0")])
    assert result.status == "failed"
    assert "cut.xlsx" in result.reason
    assert model.prompts == []


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


def test_no_query_changes_or_creates_a_file(shop):
    before = shop.read_bytes()
    queries = [
        "DELETE FROM items",
        "DROP TABLE items",
        "ATTACH 'new.db' AS x",
        "VACUUM INTO 'new.db'",
        "PRAGMA user_version = 3",
        "SELECT 1; DELETE FROM items",
        "SELECT load_extension('x')",
    ]
    seen, _ = using(tools.Sql(shop), [Use("sql", query=query) for query in queries])
    assert [each.failed for each in seen] == [True] * len(queries)
    assert shop.read_bytes() == before
    assert not Path("new.db").exists()


def test_a_query_is_limited_in_size_and_in_rows():
    queries = ["SELECT zeroblob(999999999)", f"{ENDLESS} SELECT i FROM n"]
    (huge, many), _ = using("sql", [Use("sql", query=query) for query in queries])
    assert "too big" in huge.text
    assert many.text.endswith("200\n[only the first 200 rows]")


def test_a_query_is_limited_in_time(monkeypatch):
    monkeypatch.setattr(sql, "TIMEOUT_SECONDS", 0.01)
    [seen], _ = using("sql", Use("sql", query=f"{ENDLESS} SELECT count(*) FROM n"))
    assert seen.text == "The query took over 0.01 seconds. Simplify it."
