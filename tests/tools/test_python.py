"""The `python` tool."""

import io
import sys
from pathlib import Path

import openpyxl
import pytest
from support.commands import write
from support.machine import needs
from support.teams import using

from moothall import Agent, Artifact, Team, checks, tools
from moothall.errors import SetupError
from moothall.sandbox.isolation import why_unavailable
from moothall.testing import ScriptedModel, Use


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
    named = Path("bin/python3").absolute()
    named.symlink_to(Path(sys.executable).resolve())
    write("bin/diary.txt", "x")
    code = f"import os, sys\nprint(sys.prefix, os.path.exists('{named.parent}/diary.txt'))"
    [seen], _ = using(tools.Python(interpreter=named), [Use("python", code=code)])
    assert seen.text == f"{sys.base_prefix} False"


def test_setting_one_limit_keeps_the_defaults_of_the_others():
    assert tools.Python(limits={"seconds": 60}).limits.output_mb == 12
    assert checks.Rerun(limits={"seconds": 60}).limits.output_mb == 12


def test_rerun_gives_a_raw_script_its_table_as_it_was_saved():
    code = "print(len(open('a.csv').read().split(';')))"
    python = tools.Python(raw=True, saves="analysis.py")
    agent = Agent("a", model=ScriptedModel([Use("python", code=code), "It is 4."]), tools=[python])
    team = Team("t", [agent], checks=[checks.Rerun(raw=True)], attempts=1)
    assert team.run_sync("Go", files=[Artifact.of("a.csv", "a;b\n1;2\n3;4")]).answer == "It is 4."


SALES = "day,sales\n2026-01-13,1200.5\n2026-01-14,99.25\n"


def workbook():
    book = openpyxl.Workbook()
    saved = io.BytesIO()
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


def test_a_missing_package_is_named_with_the_command_that_installs_it():
    agent = Agent("a", model=ScriptedModel([]), tools=[tools.Python(needs=["pandas", "nosuch"])])
    with pytest.raises(SetupError, match=f"{Path(sys.executable)} -m pip install nosuch$"):
        Team("t", [agent]).run_sync("Go")


def test_caches_that_a_script_leaves_do_not_go_with_the_answer():
    names = [".pytest_cache/v/nodeids", "a/__pycache__/m.pyc", ".coverage", "env/pyvenv.cfg"]
    code = (
        "from pathlib import Path\n"
        f"for path in map(Path, {[*names, 'env/lib/m.py', 'out/.keep']}):\n"
        "    path.parent.mkdir(parents=True, exist_ok=True)\n"
        "    path.write_text('x')"
    )
    _, result = using(tools.Python(), Use("python", code=code))
    assert [file.name for file in result.artifacts] == ["out/.keep"]
