import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import write
from support.documents import pdf
from support.machine import needs
from support.teams import using

from moothall import Agent, Artifact, Team, checks, tools
from moothall.sandbox.isolation import why_unavailable
from moothall.testing import ScriptedModel, Use
from moothall.tools import sql
from moothall.tools.calculator import calculator


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^70 + 1", "1180591620717411303425"),
        ("1/3", "1/3, about 0.333333333333333333333333333333"),
        ("-2^2 + 7 % 4 × 10 // 4", "3"),
        ("sqrt(2.25) + 8^(1/3)", "3.5"),
        ("round(1000 * (1 + 0.05/365)^(365*30), 2)", "about 4481.23"),
        ("sqrt(2)", "about 1.41421356237309504880168872421"),
        ("round(2.5) + round(-0.125, 2) + max(1, 1e2)", "102.87"),
        ("1.00000000000000000001 - 1", "0.00000000000000000001"),
    ],
)
def test_the_calculator_is_exact_and_says_when_it_cannot_be(expression, value):
    assert calculator(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        "open('x', 'w')",
        "().__class__",
        "9^9^9",
        "1e999999999",
        "1/0",
        "1,000",
        "sqrt(-1)",
        "",
        "(" * 999,
    ],
)
def test_the_calculator_runs_nothing_and_is_never_kept_busy(expression):
    with pytest.raises(ValueError, match=r"Cannot read|too large|zero|no such root"):
        calculator(expression)


def test_files_stay_within_their_folder():
    write("secret.txt", "secret")
    write("docs/.env", "secret")
    write("docs/sub/a.txt", "tide")
    Path("docs/b.pdf").write_bytes(pdf("moon"))
    Path("docs/link").symlink_to(Path("secret.txt").absolute())
    escapes = ["../secret.txt", str(Path("secret.txt").absolute()), "link", ".env"]
    seen, _ = using(
        tools.Files("docs", write=True),
        [Use("list_files"), Use("read_file", path="sub/a.txt"), Use("read_file", path="b.pdf")],
        [Use("read_file", path=path) for path in escapes],
        [Use("write_file", path=path, text="new") for path in (*escapes, "new/c.txt")],
    )
    assert [one.text for one in seen[:3]] == ["b.pdf\nlink\nsub/", "tide", "moon"]
    assert [one.failed for one in seen[3:]] == [True] * 8 + [False]
    assert (Path("secret.txt").read_text(), Path("docs/new/c.txt").read_text()) == ("secret", "new")
    assert using(tools.Files("docs"), Use("write_file", path="x", text=""))[0][0].failed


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


def test_sql_names_a_misspelt_column_and_a_file_that_it_left_out():
    files = [Artifact.of("a.csv", "amount\n1\n"), Artifact.of("b.csv", "day\n01/02/2026\n")]
    queries = ['SELECT sum("amout") FROM a', "SELECT '\"x\"', value FROM json_each('[7]')"]
    (misspelt, listed), _ = using("sql", [Use("sql", query=q) for q in queries], files=files)
    assert (misspelt.text, listed.text[-10:]) == ("no such column: amout", '"""x""",7\n')
    assert "could have day first" in sql._describe(files)


def test_sql_delivers_nothing_over_a_workbook_that_cannot_be_read():
    model = ScriptedModel(["It is 5."])
    team = Team("t", [Agent("a", model=model, tools=["sql"])], checks=[])
    result = team.run_sync("Sum it", files=[Artifact.of("cut.xlsx", b"PK\3\4\x14\0\0\0\x08\0")])
    assert (result.status, "cut.xlsx" in result.reason, model.prompts) == ("failed", True, [])


def test_sql_changes_nothing_and_is_bounded(shop, monkeypatch):
    monkeypatch.setattr(sql, "TIMEOUT_SECONDS", 0.5)
    before, endless = (
        shop.read_bytes(),
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)",
    )
    refused = [
        *("DELETE FROM items", "DROP TABLE items", "ATTACH 'new.db' AS x", "VACUUM INTO 'new.db'"),
        *("PRAGMA user_version = 3", "SELECT 1; DELETE FROM items", "SELECT load_extension('x')"),
        *("SELECT zeroblob(999999999)", f"{endless} SELECT count(*) FROM n"),
    ]
    queries = [*refused, f"{endless} SELECT i FROM n"]
    (*seen, many), _ = using(tools.Sql(shop), [Use("sql", query=query) for query in queries])
    assert all(one.failed for one in seen)
    assert many.text.endswith("200\n[only the first 200 rows]")
    assert (shop.read_bytes(), Path("new.db").exists()) == (before, False)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_python_reads_the_rooms_files_and_what_it_writes_is_delivered(sandbox):
    needs(why_unavailable(sandbox))
    secret = write("secret.txt", "secret").absolute()
    scripts = [
        "n = len(open('in.txt').read())\n"
        "open('chart.png', 'wb').write(bytes(range(256)) * 999)\nn * 2",
        "print('before')\n1 / 0",
        f"open({str(secret)!r}).read()",
        f"import os\nos.symlink({str(secret)!r}, 'out.txt')",
    ]
    files = [Artifact.of("in.txt", "abc")]
    seen, result = using(
        "python", [Use("python", code=code) for code in scripts], files=files, sandbox=sandbox
    )
    assert [(one.text.partition("\n")[0], one.failed) for one in seen[:3]] == [
        *(("6", False), ("It ended with 1.", True), ("It ended with 1.", True))
    ]
    assert 'before\n  File "script.py", line 2' in seen[1].text
    assert [(file.name, file.size) for file in result.artifacts] == [("chart.png", 255_744)]


def test_a_script_finds_the_files_of_one_that_ran_before_a_pause():
    scripts = ["open('n.txt', 'w').write('41')", "int(open('n.txt').read()) + 1"]
    model = ScriptedModel([*(Use("python", code=code) for code in scripts), "Done"])
    team = Team("t", [Agent("a", model=model, tools=[tools.Python(approval=True)])], checks=[])
    assert team.run_sync("Go", on_question=lambda _: "yes").answer == "Done"
    assert model.prompts[-1].endswith("42")


def test_python_runs_under_an_interpreter_that_is_linked_from_anywhere():
    Path("bin").mkdir()
    (named := Path("bin/python3").absolute()).symlink_to(Path(sys.executable).resolve())
    write("bin/diary.txt", "x")
    code = f"import os, sys\nprint(sys.prefix, os.path.exists('{named.parent}/diary.txt'))"
    [seen], _ = using(tools.Python(interpreter=named), [Use("python", code=code)])
    assert seen.text == f"{sys.base_prefix} False"


def test_one_limit_of_a_script_leaves_the_others():
    assert tools.Python(limits={"seconds": 60}).limits.output_mb == 12
    assert checks.Rerun(limits={"seconds": 60}).limits.output_mb == 12


def test_a_script_that_reads_a_table_as_it_was_saved_is_rerun_so():
    code = "print(len(open('a.csv').read().split(';')))"
    python = tools.Python(raw=True, saves="analysis.py")
    agent = Agent("a", model=ScriptedModel([Use("python", code=code), "It is 4."]), tools=[python])
    team = Team("t", [agent], checks=[checks.Rerun(raw=True)], attempts=1)
    assert team.run_sync("Go", files=[Artifact.of("a.csv", "a;b\n1;2\n3;4")]).answer == "It is 4."
