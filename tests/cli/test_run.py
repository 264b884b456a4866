"""`run`, `resume` and `cancel`, as real processes."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.commands import finish, moothall, moothall_json, write
from support.machine import until
from support.provider import Answer

ECHO = "def echo(work):\n    print('noise')\n    return work.prompt"


@pytest.fixture
def team(provider):
    model = json.dumps(provider.model())
    return write("team.yaml", f"model: {model}\nagents: {{a: Writes}}\nchecks: [contains: 'yes']\n")


@pytest.fixture
def echo():
    write("a.py", ECHO)
    return write("echo.yaml", "agents: {a: {python: 'a.py:echo'}}\nchecks: [contains: 'yes']\n")


def test_the_code_template_delivers_only_code_that_passes_its_tests(provider):
    wrong = "def is_leap(y): return y % 4 == 0"
    right = "from calendar import isleap as is_leap"
    drafts = f"```python\n{wrong}\n```", f"Sorry.\n```python\n{right}\n```\nIt works."
    provider.will(*drafts, "is_leap(1996)", right, right)
    assert moothall("new", "code", "mine").returncode == 0
    ran = moothall(
        *("run", "code", "Write is_leap", "-i", "tests=@mine/test_leap.py", "--out", "out"),
        *("-i", "hidden_tests=assert is_leap(2400)", "--model", "openai-chat:gpt-6-luna"),
        env={"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"},
    )
    assert (ran.returncode, ran.stdout) == (0, f"{right}\n")
    assert "python_tests: reject" in ran.stderr
    assert "\x1b" not in ran.stderr
    second_prompt = json.dumps(provider.requests[1].body)
    assert "tests.py:5: assert not is_leap(1900)" in second_prompt
    assert "2400" not in second_prompt
    assert Path("out/solution.py").read_text() == f"{right}\n"
    assert "passed hidden_tests (executed" in moothall("verify", "out/receipt.json").stdout


def test_json_has_the_results_fields_and_nothing_else_reaches_stdout(echo):
    assert moothall_json("run", echo, "yes").keys() >= {
        *("room", "status", "answer", "data", "assurance", "attempts", "drafts", "verdicts"),
        *("usage", "artifacts", "receipt"),
    }


def test_a_rejected_draft_is_neither_printed_nor_saved(echo):
    ran = moothall("run", echo, "no\x1b[2J", "--out", "out")
    assert (ran.returncode, ran.stdout, list(Path("out").iterdir())) == (1, "", [])
    assert "\x1b" not in ran.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_resume_repeats_no_recorded_call(team, provider, spawn, stop):
    provider.will("no", Answer(hang=True), "yes")
    running = spawn("run", team, "Go")
    until(lambda: len(provider.requests) == 2)
    running.send_signal(stop)
    [room] = [listed["room"] for listed in moothall_json("rooms")]
    assert (f"moothall resume {room}" in finish(running).stderr) == (stop == signal.SIGINT)
    # One cold start shows that the team counts as unchanged under another hash seed.
    result = moothall_json("resume", room, cold=stop == signal.SIGKILL)
    assert (result["answer"], result["usage"]["calls"], len(provider.requests)) == ("yes", 3, 3)


def test_resume_takes_a_larger_budget(echo):
    room = moothall_json("run", echo, "no", "--budget", "turns=1")["room"]
    assert moothall_json("resume", room, "--budget", "turns=2")["attempts"] == 2


def test_resume_takes_a_changed_team_only_with_force(echo):
    room = moothall_json("run", echo, "no", "--budget", "turns=1")["room"]
    echo.write_text(echo.read_text().replace("yes", "no"))
    refused = moothall("resume", room)
    assert refused.returncode == 2
    assert "--force" in refused.stderr
    assert moothall("resume", room, "--force").stdout == "no\n"


def test_a_model_flag_replaces_every_model_and_is_remembered(provider):
    provider.will("a", "b", "yes")
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"}
    write("t.yaml", "agents: {a: {model: 'openai-chat:own'}}\nchecks: [contains: 'yes']")
    first = ("--model", "openai-chat:first", "--budget", "turns=1")
    room = moothall_json("run", "t.yaml", "Go", *first, env=env)["room"]
    moothall("resume", room, "--model", "openai-chat:second", "--budget", "turns=2", env=env)
    moothall("resume", room, "--budget", "turns=3", env=env)
    assert [request.body["model"] for request in provider.requests] == ["first", "second", "second"]


def test_cancel_from_another_process_stops_a_slow_call(team, provider, spawn):
    provider.will(Answer(hang=True))
    running = spawn("run", team, "Go", "--json")
    until(lambda: provider.requests)
    assert moothall("cancel", moothall_json("rooms")[0]["room"]).returncode == 0
    ended = finish(running)
    assert (ended.returncode, json.loads(ended.stdout)["status"]) == (1, "cancelled")


def test_a_wrong_key_is_bad_input(team, provider):
    provider.will(Answer(status=401))
    ran = moothall("run", team, "Go")
    assert (ran.returncode, ran.stderr.count("refused the API key")) == (2, 1)


def test_a_terminal_shows_who_is_at_work(echo):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "moothall", "run", echo, "yes"]
    process = subprocess.Popen(
        command, stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm"}
    )
    os.close(terminal)
    screen = b""
    with suppress(OSError), os.fdopen(reader, "rb", buffering=0) as output:
        while chunk := output.read(4096):
            screen += chunk
    assert process.wait() == 0
    assert b"is at work" in screen
