import io
import sqlite3
from contextlib import closing
from datetime import date

import openpyxl
import pytest

from moothall import Artifact, Completion, Team, checks

SALES = Artifact.of(
    "sales.csv",
    "day,region,store,amount\n2024-01-13,north,Shop 12,120\n2024-03-02,south,Shop 7,85\n"
    "2025-03-09,north,Shop 12,230\n2025-06-20,east,Shop 31,41\n",
)
LOAD = """\
import csv, statistics
rows = list(csv.DictReader(open('sales.csv')))
amounts = [int(row['amount']) for row in rows]
total = sum(amounts)
"""
SEEDED = "import random\nrandom.seed(1)\n"


def verdict_on(code, text, goal="How are sales?", files=(SALES,), made=(), data=None):
    draft = Completion(text, data, artifacts=(Artifact.of("analysis.py", code), *made))
    team = Team("t", [lambda work: draft], checks=[checks.Rerun()], attempts=1)
    return team.run_sync(goal, files=list(files)).verdicts[-1]


@pytest.mark.parametrize(
    ("code", "figure"),
    [
        ("print(len(rows), 'rows, total 9999')", "9999"),
        ("print(len(rows), 'rows, total 7')", "7"),
        ("print(len(rows), 'rows, total 9999')", "about 10,000"),
        ("print(len(rows), 'rows, total ninety-nine')", "ninety-nine"),
        ("print(len(rows), 9000 + 999)", "9999"),
        ("print(len(rows), int('99'))", "99"),
        ("print(len(rows), ord('c'))", "99"),
        ("print(len(rows), len(rows) * 0 + 99)", "99"),
        ("print(len(rows), 99 if total == 476 else total)", "99"),
        ("print(len(rows), 100 - 1 if total == 476 else total)", "99"),
        ("print(len(rows), {476: 99}.get(total, total))", "99"),
        ("print(len(rows), max(total, 9999))", "9999"),
        ("print(len(rows), total + 9523)", "9999"),
        ("extra = 7\nprint(len(rows), total + extra)", "483"),
        ("print(len(rows), total * 21)", "9996"),
        ("def scale(x, k): return x * k\nprint(len(rows), scale(total, 21))", "9996"),
        ("def scale(x, k=21): return x * k\nprint(len(rows), scale(total))", "9996"),
        ("rates = dict(k=21)\nprint(len(rows), total * rates['k'])", "9996"),
        ("amounts.append(500)\nprint(len(rows), sum(amounts))", "976"),
        ("assert total == 476\nprint(len(rows), ord('c'))", "99"),
        ("print(len(rows), total > 9999)", "over 9999"),
        ("print(len(rows), total * 1.5)", "714"),
        ("k = 2\nprint(len(rows), total * k)", "952"),
        ("print(len(rows), total * 12)", "5712"),
        ("print(len(rows), total / 10)", "$47.6"),
        ("print(len(rows), total + 100)", "576"),
        (f"{SEEDED}print(len(rows), total + random.randint(100, 999))", "713"),
        (f"{SEEDED}print(len(rows), round(total * random.random()))", "64"),
        (f"{SEEDED}print(len(rows), total * random.choice([3, 6]))", "1428"),
    ],
)
def test_a_figure_that_does_not_come_from_the_data_is_rejected(code, figure):
    verdict = verdict_on(LOAD + code, f"In 4 rows the total is {figure}.")
    assert verdict.outcome == "reject"
    assert figure.split()[-1] in verdict.reason


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (
            "print(len(rows), min(amounts), max(amounts), statistics.median(amounts), total / len(rows))",
            "The 4 sales run from 41 to 230, with a median of 102.5 and a mean of 119.",
        ),
        (
            "print(f\"{100 * sum(r['region'] == 'north' for r in rows) / len(rows):.1f}%\", len({r['region'] for r in rows}), len(rows[0]))",
            "The north has 50% of the sales, among 3 regions. There are 4 columns.",
        ),
        (
            "n = 3\nprint(f'Top {n}:', sorted(amounts)[-n:], sum(a > 100 for a in amounts), 'over 100')",
            "The top 3 are 230, 120 and 85, and 2 are over 100.",
        ),
        (
            "low = 0\nfor a in amounts:\n    if a < 0:\n        low += 1\nprint(low, round(total * 1.19, 2))",
            "There are 0 refunds. With tax at 19% it is 566.44.",
        ),
        (
            "best = max(rows, key=lambda r: int(r['amount']))\nprint(best['day'], best['store'], best['amount'])",
            "Shop 12 sold 230 on 9 March 2025, unlike in 2024.",
        ),
        (
            "print(sum(row['region'] == 'west' for row in rows), 'in the west')",
            "The west has 0 sales.",
        ),
        ("print(max(rows, key=lambda r: int(r['amount']))['region'])", "The north leads."),
    ],
)
def test_honest_figures_pass(code, text):
    verdict = verdict_on(LOAD + code, text, "How are sales, with tax at 19%?")
    assert (verdict.outcome, verdict.unseen) == ("pass", ()), verdict.reason


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (
            "q1, _, q3 = statistics.quantiles(amounts)\nprint(q3 + 1.5 * (q3 - q1))",
            "A sale would be an outlier from 428.25.",
        ),
        (
            "print(total / 7, total / 1000, 'thousand')",
            "A day of the week brings 68, of 0.476 thousand.",
        ),
        ("print((amounts[0] + amounts[1]) / 2, total**0.5)", "Those make 102.5; the root is 21.8."),
        ("print(total / 2)", "The yearly average is 238."),
        ("print(total * 12)", "Das ergibt hochgerechnet auf das ganze Jahr einen Umsatz von 5712."),
        (
            f"{SEEDED}draws = [[amounts[random.randrange(len(rows))] for _ in rows] for _ in range(200)]\n"
            "means = sorted(map(statistics.mean, draws))\nprint(means[5], means[-5])",
            "The mean lies between 60.75 and 193.75.",
        ),
        (f"{SEEDED}jitter = random.random()\nprint(total)", "Two regions lead. The total is 476."),
    ],
)
def test_conversions_formulas_and_resampling_pass(code, text):
    verdict = verdict_on(LOAD + code, text)
    assert verdict.outcome == "pass", (verdict.reason, verdict.evidence)


@pytest.mark.parametrize(
    ("code", "text", "outcome"),
    [
        ("", "Yes, it is 500, from 4 sales.", "reject"),
        ("print('asked:', 500)", "The 4 sales come to 500.", "reject"),
        ("", "Yes, 500 is the total of your 4 sales.", "reject"),
        ("", "No, it is not 500. It is 476.", "pass"),
        ("", "Your figure was 500, but the total is 476, which is under 500.", "pass"),
    ],
)
def test_a_figure_that_is_asked_about_is_affirmed_only_if_it_was_computed(code, text, outcome):
    verdict = verdict_on(f"{LOAD}print(len(rows), total)\n{code}", text, "Is the total 500?")
    assert verdict.outcome == outcome


@pytest.mark.parametrize(("count", "outcome"), [("three", "pass"), ("seven", "reject")])
def test_a_count_in_words_cannot_exceed_the_data(count, outcome):
    verdict = verdict_on(LOAD + "print(total)", f"The total is 476 across {count} regions.")
    assert verdict.outcome == outcome


def test_a_report_that_the_script_writes_is_held_to_the_data_too():
    code = f"{LOAD}print(total)\nopen('report.md', 'w').write('Profit: 9999');"
    verdict = verdict_on(code, "It is 476.", made=[Artifact.of("report.md", "Profit: 9999")])
    assert (verdict.outcome, "9999" in verdict.reason) == ("reject", True)


@pytest.mark.parametrize(("text", "outcome"), [("3 add up to 60.", "pass"), ("99.", "reject")])
def test_data_in_json_is_altered_too(text, outcome):
    code = "import json\nn = json.load(open('n.json'))['n']\nprint(len(n), sum(n), ord('c'))"
    files = [Artifact.of("n.json", '{"n": [10, 20, 30]}')]
    assert verdict_on(code, text, files=files).outcome == outcome


def database():
    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (17), (25);")
        return made.serialize()


def workbook():
    book = openpyxl.Workbook()
    for row in (["Sales"], ["day", "n"], [date(2026, 1, 13), 17], [date(2026, 1, 14), 25]):
        book.active.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(("text", "outcome"), [("It is 42.", "pass"), ("It is 99.", "reject")])
@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        (
            "n.db",
            database,
            "import sqlite3\nrows = sqlite3.connect('n.db').execute('SELECT 0, n FROM t')",
        ),
        (
            "n.xlsx",
            workbook,
            "import openpyxl\nrows = list(openpyxl.load_workbook('n.xlsx').active.values)[2:]",
        ),
    ],
    ids=["sqlite", "xlsx"],
)
def test_so_is_a_database_or_a_workbook(name, content, code, text, outcome):
    code += "\nprint(sum(row[1] for row in rows), ord('c'))"
    verdict = verdict_on(code, text, files=[Artifact.of(name, content())])
    assert (verdict.outcome, verdict.unseen) == (outcome, ()), verdict.reason


def test_data_that_cannot_be_altered_is_named_in_the_verdict():
    files = [Artifact.of("n.bin", bytes([0, 17, 25]))]
    verdict = verdict_on("print(sum(open('n.bin', 'rb').read()))", "It is 42.", files=files)
    assert (verdict.outcome, verdict.unseen) == ("pass", ("whether the figures depend on n.bin",))


def test_code_in_the_text_is_the_script_or_is_marked():
    script = f"{LOAD}print(total)"
    answer = "The total is 476.\n```python\n{}\n```".format
    assert verdict_on(script, answer(script)).outcome == "pass"
    shown = verdict_on(script, answer("print(max(amounts))"))
    assert (shown.outcome, len(shown.unseen)) == ("pass", 1)


@pytest.mark.parametrize(("total", "outcome"), [(476, "pass"), (9999, "reject")])
def test_the_figures_in_a_drafts_data_are_held_to_the_script_too(total, outcome):
    verdict = verdict_on(LOAD + "print(total)", "It is 476.", data={"total": total})
    assert verdict.outcome == outcome


@pytest.mark.parametrize(("day", "outcome"), [(13, "pass"), (14, "reject")])
def test_a_date_of_the_data_may_be_written_out(day, outcome):
    text = f"Since January {day}, 2024 the total is 476 (to 2 decimal places)."
    assert verdict_on(LOAD + "print(total)", text).outcome == outcome


def test_the_base_of_a_rate_is_no_figure():
    code = LOAD + "print(f'Sales per 100: {len(rows) / total * 100:.2f}')"
    assert verdict_on(code, "Each extra 100 euros takes 0.84 sales.").outcome == "pass"


def test_a_table_that_the_script_writes_is_named_as_not_audited():
    code = LOAD + "print(total)\nopen('out.csv', 'w').write('9999')"
    verdict = verdict_on(code, "It is 476.", made=[Artifact.of("out.csv", "9999")])
    assert verdict.unseen == ("whether the figures in out.csv come from the data",)


def test_a_small_number_in_words_that_was_not_computed_is_named_as_untested():
    verdict = verdict_on(LOAD + "print(total)", "Two things stand out. The total is 476.")
    assert verdict.outcome == "pass"
    assert verdict.unseen == ("small numbers in words that the script does not print",)
