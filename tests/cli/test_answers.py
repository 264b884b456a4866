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


def test_the_code_template_from_goal_to_verified_receipt(provider):
    wrong, right = "def is_leap(y): return y % 4 == 0", "from calendar import isleap as is_leap"
    provider.will(f"```python\n{wrong}\n```", f"Sorry.\n```python\n{right}\n```\nIt works.")
    assert moothall("new", "code", "mine").returncode == 0
    ran = moothall(
        *("run", "code", "Write is_leap", "-i", "tests=@mine/test_leap.py", "--out", "out"),
        *("-i", "hidden_tests=assert is_leap(2400)", "--model", "openai-chat:gpt-6-luna"),
        env={"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"},
    )
    assert (ran.returncode, ran.stdout) == (0, f"{right}\n")
    assert "python_tests: reject" in ran.stderr
    assert "\x1b" not in ran.stderr
    second = json.dumps(provider.requests[1].body)
    assert "tests.py:5: assert not is_leap(1900)" in second
    assert "2400" not in second
    assert Path("out/solution.py").read_text() == f"{right}\n"

    room = json.loads(Path("out/receipt.json").read_text())["room"]
    assert [(r["room"], r["status"]) for r in moothall_json("rooms")] == [(room, "delivered")]
    assert "draft 1 rejected" in moothall("show", room).stdout
    exported = moothall("export", room).stdout
    Path("room.jsonl").write_text(
        exported.replace("\n", "\r\n"), "utf-16"
    )  # as PowerShell saves it
    assert "No trusted key was given" in moothall("verify", "room.jsonl").stdout
    trusted = moothall("verify", "room.jsonl", "--key", moothall_json("doctor")["public_key"])
    assert (trusted.returncode, "passed hidden_tests (executed" in trusted.stdout) == (0, True)
    tampered = moothall("verify", write("room.jsonl", exported.replace("y % 4", "y % 5")))
    assert (tampered.returncode, tampered.stdout) == (1, "NOT VERIFIED: event 9 was changed.\n")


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
def test_resume_repeats_no_recorded_call_and_refuses_a_changed_team(team, provider, spawn, stop):
    provider.will("no", Answer(hang=True), "yes")
    running = spawn("run", team, "Go")
    until(lambda: len(provider.requests) == 2)
    running.send_signal(stop)
    [room] = [listed["room"] for listed in moothall_json("rooms")]
    assert (f"moothall resume {room}" in finish(running).stderr) == (stop == signal.SIGINT)

    team.write_text(team.read_text() + "attempts: 5\n")
    refused = moothall("resume", room)
    assert (refused.returncode, "--force" in refused.stderr) == (2, True)
    team.write_text(team.read_text().replace("attempts: 5\n", ""))
    result = moothall_json("resume", room, cold=True)
    assert (result["answer"], result["usage"]["calls"], len(provider.requests)) == ("yes", 3, 3)


def test_resume_takes_more_budget_and_with_force_a_changed_team(echo):
    room = moothall_json("run", echo, "no", "--budget", "turns=1")["room"]
    assert moothall_json("resume", room, "--budget", "turns=2")["attempts"] == 2
    echo.write_text(echo.read_text().replace("yes", "no"))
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


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["run", "gone.yaml", "Go"], "no team file or template named gone.yaml"),
        (["run", "code", "Go"], "-i tests=@FILE"),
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


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "moothall", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported
    assert not [name for name in ("pydantic", "rich", "asyncio", "sqlite3") if name in imported]
