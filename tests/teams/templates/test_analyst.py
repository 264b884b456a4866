"""The `analyst` template, and the `rerun` check behind it."""

import io

import pytest
from support.commands import write

from moothall import Artifact, Completion, Team, checks
from moothall.testing import ScriptedModel, Use

SALES = "day,sales\n2026-01-13,1200.5\n2026-01-14,99.25\n"
TOTAL = "import csv\nprint(sum(float(row['sales']) for row in csv.DictReader(open('s.csv'))))\n"
PLOT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\n"


def test_the_analyst_delivers_its_figures_with_its_chart_and_script():
    model = ScriptedModel([Use("python", code=TOTAL + PLOT), "In all, 1,299.75."])
    result = Team.load("analyst", model=model).run_sync("Total?", files=[write("s.csv", SALES)])
    assert result.answer == "In all, 1,299.75."
    assert result.assurance == ["executed"]
    files = {file.name: file.content for file in result.artifacts}
    assert files["chart.png"][1:4] == b"PNG"
    assert files["analysis.py"].decode() == TOTAL + PLOT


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
        ({"script": TOTAL, "text": "About 1,400."}, "does not print 1,400"),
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
    assert verdict.outcome == "reject", verdict.reason
    assert reason in verdict.reason


def test_years_in_the_data_and_the_names_of_files_are_no_claims():
    text = "In 2026 it is 1,299.75. See Figure 1, and analysis.py."
    assert rerun(TOTAL, text).outcome == "pass"


def test_empty_axes_are_no_chart():
    from matplotlib.figure import Figure

    figure = Figure()
    figure.subplots().set_title("Sales")
    png = io.BytesIO()
    figure.savefig(png, format="png")
    # The script only writes the picture out, which spares each run the import of matplotlib.
    script = f"{TOTAL}open('c.png', 'wb').write({png.getvalue()!r})"
    verdict = rerun(script, files=[Artifact.of("c.png", png.getvalue())], chart=True)
    assert "c.png is blank" in verdict.reason


def test_an_ambiguous_table_is_named_before_any_call():
    table = write("s.csv", "day,sales\n01/02/2026,3\n")
    result = Team.load("analyst", model=ScriptedModel([])).run_sync("Total?", files=[table])
    assert result.status == "failed"
    assert result.usage.calls == 0
    assert "'01/02/2026' in the column day could have day first or month first" in result.reason
