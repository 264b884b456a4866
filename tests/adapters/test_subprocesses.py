"""Commands, other interpreters, and adapters that a package brings."""

import asyncio
import signal
import sys
import venv
from pathlib import Path

import psutil
import pytest
from support.commands import moothall, moothall_json, write
from support.machine import until
from support.teams import ask

from moothall import MoothallError, Team, checks
from moothall.adapters.external_agent import ExternalAgent
from moothall.protocol import requests


def team_of(entry, *wanted, **options):
    return Team("t", {"a": entry}, checks=list(wanted), **options)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """An environment that has no packages, and so no Moothall."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return str(folder)


def test_a_command_reads_its_task_as_text_and_hears_of_a_rejection():
    goal = "é $(touch ran) `touch ran`"
    result = team_of({"command": "cat"}, checks.Regex("(?i)must|match")).run_sync(goal)
    assert result.attempts == 2
    assert result.drafts[0].text == goal
    assert result.verdicts[0].reason in result.answer
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "echo No key >&2; exit 3"}, "exited with 3. No key"),
        ({"command": ["no-such-program"]}, "Cannot run no-such-program"),
        ({"command": "A=1 echo No key; exit 3"}, "echo exited with 3. No key"),
        ({"command": "true"}, "empty"),
        ({"command": "yes"}, "over 10 MB"),
        ({"command": "sleep 60", "seconds": 0.2}, "no answer within 0.2 seconds"),
    ],
)
def test_a_command_that_fails_says_why(entry, cause):
    result = team_of(entry).run_sync("Go")
    assert result.status == "failed", result.reason
    assert cause in result.reason


async def test_cancel_ends_a_command_and_what_it_started():
    team = team_of({"command": "sleep 600 & echo $! > pid; wait"})
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    pid = await asyncio.to_thread(until, lambda: Path("pid").exists() and Path("pid").read_text())
    sleeper = psutil.Process(int(pid))
    await ask(requests.Cancel(room=events[0].room))
    assert (await running).status == "cancelled"
    until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


def test_a_command_is_done_when_it_ends_whatever_it_has_left_running():
    assert team_of({"command": "sleep 600 & echo hi", "seconds": 30}).run_sync("Go").answer == "hi"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_does_not_outlive_moothall(spawn, number):
    write("team.yaml", "agents: {a: {command: 'echo $$ > pid; exec sleep 600'}}\nchecks: []")
    process = spawn("run", "team.yaml", "Go")
    sleeper = psutil.Process(int(until(lambda: Path("pid").exists() and Path("pid").read_text())))
    process.send_signal(number)
    assert process.wait(30) == 130
    assert not sleeper.is_running()


def test_a_function_under_another_interpreter_ends_when_moothall_is_killed(bare, spawn):
    tells = "print(os.getpid(), file=open('pid', 'w'), flush=True)"
    write("app.py", f"import os, time\ndef f(text):\n {tells}\n time.sleep(600)")
    write("team.yaml", f"agents: {{a: {{python: 'app.py:f', interpreter: {bare}}}}}\nchecks: []")
    process = spawn("run", "team.yaml", "Go")
    sleeper = psutil.Process(int(until(lambda: Path("pid").exists() and Path("pid").read_text())))
    process.kill()
    until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


def test_a_function_runs_under_another_interpreter_and_may_print(bare):
    write("app.py", 'import sys\ndef f(text):\n "Tells"\n print("x")\n return [sys.prefix, text]')
    team = team_of({"python": "app.py:f", "interpreter": bare})
    assert team.run_sync("Go").data == [bare, "Go"]
    assert team.loaded.spec.agents["a"].card.description == "Tells"


@pytest.mark.parametrize(
    ("source", "entry", "cause"),
    [
        ("import moothall", {}, "No module named 'moothall'"),
        ("f = 1", {}, "neither a known framework's agent nor a function"),
        ("", {"interpreter": "nowhere"}, "nowhere is no Python"),
        ("", {"python": "app.py"}, "FILE.py:NAME"),
        ("", {"second": 1}, "Did you mean 'seconds'"),
    ],
)
def test_an_agent_that_the_other_interpreter_cannot_load_is_refused_at_once(
    bare, source, entry, cause
):
    write("app.py", source)
    with pytest.raises(MoothallError, match=cause):
        team_of({"python": "app.py:f", "interpreter": bare, **entry})


def test_a_package_adds_an_adapter_through_an_entry_point():
    write("site/acme.py", "class Bot:\n    pass")
    write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1")
    write("site/acme-1.dist-info/entry_points.txt", "[moothall.adapters]\nacme.Bot = acme_adapter")
    write(
        "site/acme_adapter.py",
        "def describe(agent): return 'bot', 'Beeps'\n"
        "async def run(agent, task):\n    task.spend('acme-1', 7, 3)\n    return task.text + '!'",
    )
    write("app.py", "import acme\nbot = acme.Bot()")
    write("team.yaml", "agents: {a: {python: 'app.py:bot'}}\nchecks: []")
    result = moothall_json("run", "team.yaml", "Go", env={"PYTHONPATH": "site"}, cold=True)
    assert result["answer"] == "Go!"
    assert result["usage"]["input_tokens"] == 7


def test_a_joined_command_never_sees_the_hubs_token(serve):
    hub = serve("--check", "max_words=5")
    hub.join(
        "--command", 'echo "token=$MOOTHALL_TOKEN"', "--name", "Echo", "--description", "Echoes"
    )
    assert moothall("run", "echo", "Go", env=hub.env("ann", "asker")).stdout == "token=\n"
    assert hub.http().get("/agents?q=echoes").json()["agents"][0]["name"] == "Echo"


def test_a_commands_fingerprint_follows_its_entry_and_not_moothalls_own_code(monkeypatch):
    async def consult_differently(self, mind):
        return None

    before = team_of({"command": "cat"}).fingerprint()
    monkeypatch.setattr(ExternalAgent, "_consult", consult_differently)
    assert team_of({"command": "cat"}).fingerprint() == before
    assert team_of({"command": "tac"}).fingerprint() != before


def test_no_framework_is_imported_until_its_agent_comes():
    team_of({"command": "cat"})
    assert not [name for name in sys.modules if name.startswith("moothall.adapters.frameworks.")]
