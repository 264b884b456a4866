"""What all commands share: their help, and how they report bad input."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import moothall
from typer.testing import CliRunner

from moothall.cli import app
from moothall.cli.commands import GROUPS


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["run", "gone.yaml", "Go"], "no team file or template named gone.yaml"),
        (["run", "cover-letter", "Go"], "-i posting=@FILE"),
        (["run", "code", "Go", "-i", "tests=@gone.py"], "Cannot read gone.py"),
        (["run", "code", "Go", "-i", "tests=test_mine.py"], "put @ before its name"),
        (["run", "code", "Go", "-i", "tests"], "NAME=VALUE"),
        (["run", "code", "-i", "tests=assert f()"], "goal is missing"),
        (["run", "code", "Go", "--model", "gpt"], "Unknown model 'gpt'"),
        (["run", "code", "Go", "--budget", "token=5"], "Did you mean 'tokens'"),
        (["show", "nowhere"], "no room nowhere"),
        (["new", "cod", "x"], "Did you mean 'code'"),
        (["verify", "gone"], "Cannot read gone"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, says):
    ran = moothall(*arguments)
    [line] = ran.stderr.splitlines()
    assert (ran.returncode, ran.stdout) == (2, "")
    assert says in line


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "moothall", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    assert not [name for name in ("pydantic", "rich", "asyncio", "sqlite3") if name in imported]


def test_help_groups_the_commands_as_the_manual_does():
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    table = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", manual.partition("| To | Use |")[2].split("\n\n")[0])
    rows = re.findall(r"(?m)^\| (.+) \| (.+) \|$", table)
    documented = {heading: re.findall(r"`(\w+)`", names) for heading, names in rows}
    sections = CliRunner().invoke(app, ["--help"]).stdout.split("\n\n")[-len(GROUPS) :]
    shown = {text.partition(":")[0]: re.findall(r"(?m)^  (\w+)", text) for text in sections}
    assert shown == documented


def test_help_cuts_no_summary_short():
    shown = CliRunner().invoke(app, ["--help"], terminal_width=78).stdout
    assert [line for line in shown.splitlines()[1:] if line.endswith("...")] == []
