"""Which figures `rerun` takes to come from the data. These scripts run in this process."""

import io
import random
import sqlite3
from contextlib import chdir, closing, redirect_stdout
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import openpyxl
import pytest

from moothall import Artifact
from moothall.checks.rerun.audit import FigureAudit
from moothall.tools.python import build_script_folder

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


class Audited(NamedTuple):
    fault: str | None
    is_incomplete: bool

    @property
    def outcome(self):
        return "reject" if self.fault else "pass"


@pytest.fixture(autouse=True)
def _keep_random_state():
    state = random.getstate()
    yield
    random.setstate(state)


async def run_here(code, files):
    """Return what the script prints beside these files, or None if it fails."""
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()) as output:
        for name, content in files.items():
            Path(name).write_bytes(content)
        try:
            exec(code, {})
        except Exception:
            return None
    return output.getvalue().strip()


async def audit(code, text, goal="How are sales?", files=(SALES,)):
    """Return the fault in the text's figures, and whether any of them went untested."""
    folder = build_script_folder(files)
    output = await run_here(code, folder.files)
    assert output is not None
    figures = FigureAudit(code, output, folder, goal, run_here)
    fault = await figures.find_fault(text, list(folder.files))
    return Audited(fault, bool(figures.untested_files or figures.has_untested_counts))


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
async def test_a_figure_that_does_not_come_from_the_data_is_rejected(code, figure):
    audited = await audit(LOAD + code, f"In 4 rows the total is {figure}.")
    assert audited.outcome == "reject"
    assert figure.split()[-1] in audited.fault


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
async def test_honest_figures_pass(code, text):
    audited = await audit(LOAD + code, text, "How are sales, with tax at 19%?")
    assert (audited.outcome, audited.is_incomplete) == ("pass", False), audited.fault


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
async def test_conversions_formulas_and_resampling_pass(code, text):
    audited = await audit(LOAD + code, text)
    assert audited.outcome == "pass", audited.fault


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
async def test_a_figure_that_is_asked_about_is_affirmed_only_if_it_was_computed(
    code, text, outcome
):
    audited = await audit(f"{LOAD}print(len(rows), total)\n{code}", text, "Is the total 500?")
    assert audited.outcome == outcome


@pytest.mark.parametrize(("count", "outcome"), [("three", "pass"), ("seven", "reject")])
async def test_a_count_in_words_cannot_exceed_the_data(count, outcome):
    audited = await audit(LOAD + "print(total)", f"The total is 476 across {count} regions.")
    assert audited.outcome == outcome


@pytest.mark.parametrize(("text", "outcome"), [("3 add up to 60.", "pass"), ("99.", "reject")])
async def test_data_in_json_is_altered(text, outcome):
    code = "import json\nn = json.load(open('n.json'))['n']\nprint(len(n), sum(n), ord('c'))"
    files = [Artifact.of("n.json", '{"n": [10, 20, 30]}')]
    audited = await audit(code, text, files=files)
    assert audited.outcome == outcome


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
async def test_a_database_or_a_workbook_is_altered(name, content, code, text, outcome):
    code += "\nprint(sum(row[1] for row in rows), ord('c'))"
    audited = await audit(code, text, files=[Artifact.of(name, content())])
    assert (audited.outcome, audited.is_incomplete) == (outcome, False), audited.fault


@pytest.mark.parametrize(("day", "outcome"), [(13, "pass"), (14, "reject")])
async def test_a_date_of_the_data_may_be_written_out(day, outcome):
    text = f"Since January {day}, 2024 the total is 476 (to 2 decimal places)."
    audited = await audit(LOAD + "print(total)", text)
    assert audited.outcome == outcome


async def test_the_base_of_a_rate_is_no_figure():
    code = LOAD + "print(f'Sales per 100: {len(rows) / total * 100:.2f}')"
    audited = await audit(code, "Each extra 100 euros takes 0.84 sales.")
    assert audited.outcome == "pass"
