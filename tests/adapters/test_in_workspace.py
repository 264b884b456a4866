"""Commands and other interpreters as authors in a workspace."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import write

from moothall import Team, Verdict
from moothall.adapters.in_workspace import anchor_programs
from moothall.workspace.repository import Repository

AGENT = """\
#!/bin/sh
if tr -d '\\n' | grep -q "holds the rejected change.*Say it twice"
then word=again; else word=hello; fi
echo $word >> "$PWD/greeting.txt"
git add -A && git commit -qm "Add $word"
"""


def says_it_twice(draft):
    lines = (draft.workspace / "greeting.txt").read_text().split()
    return Verdict("pass") if len(lines) == 3 else Verdict("reject", "Say it twice")


def added_lines(result):
    [patch] = result.artifacts
    lines = patch.content.decode().splitlines()
    return [line[1:] for line in lines if line.startswith("+") and not line.startswith("+++")]


def test_a_silent_command_that_commits_in_its_copy_has_its_change_delivered(monkeypatch):
    project = write("project/greeting.txt", "start\n").parent.absolute()
    subprocess.run(["git", "init", "-q", project], check=True)
    write("team/bin/agent.sh", AGENT).chmod(0o755)
    write("team/team.yaml", "agents: {a: {command: bin/agent.sh}}")
    for name, path in {
        "GIT_DIR": project / ".git",
        "GIT_WORK_TREE": project,
        "PWD": project,
    }.items():
        monkeypatch.setenv(name, str(path))
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}

    author = Team.load("team/team.yaml").loaded.spec.agents["a"]
    result = Team("t", [author], checks=[says_it_twice]).run_sync("Greet", workspace=project)
    assert result.status == "delivered", result.reason
    assert added_lines(result) == ["hello", "again"]
    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("edit", "added"), [("echo edited >> a.txt", ["edited"]), ("true", ["printed"])]
)
def test_a_printed_file_counts_only_from_a_command_that_has_edited_nothing(edit, added):
    write("project/a.txt", "start\n")
    entry = {"command": f"{edit}; printf 'a.txt\\n```\\nprinted\\n```'"}
    result = Team("t", {"a": entry}, checks=[]).run_sync("Go", workspace="project")
    assert added_lines(result) == added


def test_a_function_under_another_interpreter_is_told_of_its_copy_and_runs_in_it():
    write("project/a.txt", "start\n")
    write("app.py", "import os\ndef f(text):\n print(os.getcwd() in text, file=open('b', 'w'))")
    entry = {"python": "app.py:f", "interpreter": sys.executable}
    result = Team("t", {"a": entry}, checks=[]).run_sync("Go", workspace="project")
    assert added_lines(result) == ["True"]


def test_only_a_commands_own_programs_are_taken_from_its_folder():
    for name in ("agent.py", "bin/agent", "notes.md", "shared.sh", "cat"):
        write(f"my team/{name}", "team")
    folder = Path("my team").absolute()
    lines = {
        "./bin/agent --read notes.md": "'@/bin/agent' --read notes.md",
        'KEY=1 python3 -u "agent.py" > notes.md': "KEY=1 python3 -u '@/agent.py' > notes.md",
        "cat notes.md|timeout 5 bin/agent": "cat notes.md|timeout 5 '@/bin/agent'",
        "true && uv run agent.py agent.py": "true && uv run '@/agent.py' agent.py",
        "aider agent.py": "aider agent.py",
        "./shared.sh": "./shared.sh",
    }
    with Repository.of_files({"shared.sh": b"team", "agent.py": b"project"}) as repository:
        for line, anchored in lines.items():
            assert anchor_programs(line, folder, repository) == anchored.replace("@", str(folder))
        words = anchor_programs(("sh", "bin/agent", "notes.md"), folder, repository)
    assert words == ("sh", str(folder / "bin/agent"), "notes.md")
