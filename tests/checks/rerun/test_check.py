"""The `rerun` check as a whole, with its script in the sandbox."""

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


def verdict_on(code, text, goal="How are sales?", files=(SALES,), made=(), data=None):
    draft = Completion(text, data, artifacts=(Artifact.of("analysis.py", code), *made))
    team = Team("t", [lambda work: draft], checks=[checks.Rerun()], attempts=1)
    return team.run_sync(goal, files=list(files)).verdicts[-1]


@pytest.mark.parametrize(
    ("expression", "figure", "reason"),
    [
        ("total", 476, "gives these figures"),
        ("total", 99, "does not print 99"),
        ("total + 9523", 9999, "9999 is written in the script"),
        ("total + random.randint(100, 999)", 713, "713 rests on random numbers"),
        ("ord('c')", 99, "prints 99 whatever the data"),
    ],
)
def test_the_verdict_says_where_a_figure_comes_from(expression, figure, reason):
    code = f"{LOAD}import random\nrandom.seed(1)\nprint(len(rows), {expression})"
    assert reason in verdict_on(code, f"In 4 rows the total is {figure}.").reason


def test_a_report_that_the_script_writes_is_held_to_the_data_too():
    code = f"{LOAD}print(total)\nopen('report.md', 'w').write('Profit: 9999');"
    verdict = verdict_on(code, "It is 476.", made=[Artifact.of("report.md", "Profit: 9999")])
    assert verdict.outcome == "reject"
    assert "9999" in verdict.reason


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


def test_a_table_that_the_script_writes_is_named_as_not_audited():
    code = LOAD + "print(total)\nopen('out.csv', 'w').write('9999')"
    verdict = verdict_on(code, "It is 476.", made=[Artifact.of("out.csv", "9999")])
    assert verdict.unseen == ("whether the figures in out.csv come from the data",)


def test_a_small_number_in_words_that_was_not_computed_is_named_as_untested():
    verdict = verdict_on(LOAD + "print(total)", "Two things stand out. The total is 476.")
    assert verdict.outcome == "pass"
    assert verdict.unseen == ("small numbers in words that the script does not print",)
