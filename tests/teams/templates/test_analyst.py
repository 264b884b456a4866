import io
import sys
from pathlib import Path

import openpyxl
import pytest
from support.commands import write

from moothall import Agent, Artifact, Completion, Team, checks, tools
from moothall.errors import SetupError
from moothall.testing import ScriptedModel, Use

SALES = "day,sales\n2026-01-13,1200.5\n2026-01-14,99.25\n"
TOTAL = "import csv\nprint(sum(float(row['sales']) for row in csv.DictReader(open('s.csv'))))\n"
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\n"
PASS = {"reason": "It holds.", "outcome": "pass"}


def small(*script):
    return {"name": "small", "backend": ScriptedModel(script), "small": True}


def test_the_analyst_delivers_only_figures_that_it_computed_with_its_chart_and_script():
    model = ScriptedModel([Use("python", code=TOTAL + PLOT), "About 1,400.", "In all, 1,299.75."])
    result = Team.load("analyst", model=model).run_sync("Total?", files=[write("s.csv", SALES)])
    assert "does not print 1,400" in result.verdicts[0].reason
    assert (result.answer, result.assurance) == ("In all, 1,299.75.", ["executed"])
    files = {file.name: file.content for file in result.artifacts}
    assert (files["chart.png"][1:4], files["analysis.py"].decode()) == (b"PNG", TOTAL + PLOT)


def test_a_small_analyst_only_chooses_what_to_measure():
    files = [
        write("a.csv", "year,it's kcal\n2020,2000\n2021,2100\n2022,2300"),
        write("b.csv", "year;obese\n2020;20,5\n2021;21,5\n2022;23,5"),
    ]
    choice = {"measures": ["it's kcal", "obese"], "by": "year", "statistic": "mean"}
    team = Team.load("analyst", model=small(choice))
    result = team.run_sync("How do they relate?", files=files)
    assert result.answer.startswith("The mean of it's kcal went from 2000.00 in 2020 to 2300.00")
    assert result.answer.endswith("2022     2300.0   23.5")


def rerun(script, text="It is 1299.75.", files=(), **options):
    draft = Completion(text, artifacts=(Artifact.of("analysis.py", script), *files))
    team = Team("t", [lambda work: draft], checks=[checks.Rerun(**options)], attempts=1)
    return team.run_sync("Total?", files=[write("s.csv", SALES)]).verdicts[-1]


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ({"script": "open('s.csv').read(); print(1299 + 3 / 4)"}, "written in the script"),
        ({"script": "print(len(open('s.csv').read()), 1299.75)"}, "written in the script"),
        ({"script": "open('gone.csv')"}, "does not run by itself"),
        ({"script": TOTAL, "text": "They are high."}, "none of the figures"),
        ({"script": TOTAL, "chart": True}, "has no chart"),
        ({"script": TOTAL, "files": [Artifact.of("c.png", "x")]}, "does not write c.png"),
        (
            {
                "script": f"{TOTAL}open('c.png', 'w').write('y');",
                "files": [Artifact.of("c.png", "x")],
            },
            "c.png is not what the script writes",
        ),
        (
            {
                "script": f"{TOTAL}open('c.png', 'w').write('x');",
                "files": [Artifact.of("c.png", "x")],
            },
            "or no picture",
        ),
    ],
)
def test_rerun_rejects_what_the_script_does_not_bear_out(draft, reason):
    verdict = rerun(**draft)
    assert (verdict.outcome, reason in verdict.reason) == ("reject", True), verdict.reason


def test_years_in_the_data_and_the_names_of_files_are_no_claims():
    text = "In 2026 it is 1,299.75. See Figure 1, and analysis.py."
    assert rerun(TOTAL, text).outcome == "pass"


def test_empty_axes_are_no_chart():
    code = f"{TOTAL}import matplotlib.pyplot as plt\nplt.title('Sales')\nplt.savefig('c.png')"
    agent = Agent(
        "a",
        model=ScriptedModel([Use("python", code=code), "1299.75"]),
        tools=[tools.Python(saves="analysis.py")],
    )
    team = Team("t", [agent], checks=[checks.Rerun(chart=True)], attempts=1)
    assert "c.png is blank" in team.run_sync("Go", files=[write("s.csv", SALES)]).verdicts[0].reason


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["day", "sales"], ["13 Jan 2026", 1200.5], ["Jan 14 2026", 99.25]):
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", "Report\n\nday;sales\n13.01.2026;1.200,5\n\n14.01.2026;99,25".encode("utf-16")),
        ("s.xlsx", workbook()),
    ],
    ids=["csv", "xlsx"],
)
def test_a_script_gets_a_clean_table_however_it_was_saved(name, content):
    model = ScriptedModel([Use("python", code="print(open('s.csv').read())"), lambda p: p])
    team = Team("t", [Agent("a", model=model, tools=["python"])], checks=[])
    assert team.run_sync("Go", files=[Artifact.of(name, content)]).answer.endswith(SALES.strip())
    assert "99" not in model.prompts[0]


def test_an_ambiguous_table_is_named_before_any_call():
    table = write("s.csv", "day,sales\n01/02/2026,3\n")
    result = Team.load("analyst", model=ScriptedModel([])).run_sync("Total?", files=[table])
    assert (result.status, result.usage.calls) == ("failed", 0)
    assert "'01/02/2026' in the column day could have day first or month first" in result.reason


def test_a_missing_package_is_named_with_the_command_that_installs_it():
    agent = Agent("a", model=ScriptedModel([]), tools=[tools.Python(needs=["pandas", "nosuch"])])
    with pytest.raises(SetupError, match=f"{Path(sys.executable)} -m pip install nosuch$"):
        Team("t", [agent]).run_sync("Go")


def test_a_small_researcher_is_led_through_two_hops():
    write("d/ferries.txt", "The Curlew sails from Saltby.")
    write("d/harbours.txt", "Saltby has 85 moorings.")
    answer = "The Curlew sails from Saltby, which has 85 moorings."
    model = small({"name": "Saltby"}, answer)
    result = Team.load("research", model=model).run_sync("Curlew's port?", files=["d"])
    assert result.answer == f"{answer} [ferries.txt#1; harbours.txt#1]"
    assert result.assurance == ["grounded"]


@pytest.mark.parametrize(
    ("files", "offered"),
    [
        ([], ["search_wikipedia", "read_wikipedia"]),
        ([Artifact.of("a.txt", "x")], ["search_documents"]),
    ],
)
def test_research_turns_to_wikipedia_only_without_files(files, offered):
    model = ScriptedModel(["I do not know."] * 4)
    assert Team.load("research", model=model).run_sync("Who?", files=files).status == "rejected"
    assert model.offered[0] == offered
