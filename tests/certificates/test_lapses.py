"""A certificate is on no receipt but those of the very team that was tested."""

import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path

import pytest
from support.commands import moothall, moothall_json, write
from support.hub import RunningHub
from support.machine import until

from moothall import Agent, Team, certify
from moothall.testing import ScriptedModel


@pytest.fixture
def certified(team_file, cases):
    assert moothall("certify", team_file, cases(easy=9), "--max-wrong", "0.3").returncode == 0
    return team_file


def edit(name, old, new):
    write(name, Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    "change",
    [
        ("agents.py", '"no"', '"never"'),
        ("agents.py", "0.9", "0.8"),
        ("word.txt", "yes", "aye"),
        ("team.yaml", "checks:", "attempts: 9\nchecks:"),
    ],
    ids=["agent", "check", "data", "setting"],
)
def test_it_lapses_on_a_change_and_returns_when_that_is_undone(certified, change):
    name, old, new = change
    edit(name, old, new)
    changed = moothall("run", certified, "new")
    assert "certificate of oracle does not apply" in changed.stderr
    assert "certified:" not in changed.stderr
    edit(name, new, old)
    assert moothall_json("run", certified, "new")["certificate"]


def test_it_does_not_cover_a_run_that_overrides_the_team(certified):
    team = Team.load(certified)
    first = team.run_sync("new")
    assert first.certificate
    for result in (
        Team.load(certified, model="openai:gpt-6-luna").run_sync("new"),
        team.run_sync("new", budget={"turns": 3}),
        team.run_sync("new", instruction="Lie"),
        team.run_sync("new", after=first.room),
    ):
        assert (result.status, result.certificate) == ("delivered", None)


def test_it_lapses_with_a_file_that_is_read_on_import_from_the_working_folder(team_file, cases):
    write("prompt.txt", "Be right")
    write("agents.py", Path("agents.py").read_text() + "open('prompt.txt').close()")
    moothall("certify", team_file, cases(easy=9), "--max-wrong", "0.3")
    assert moothall_json("run", team_file, "new")["certificate"]
    write("elsewhere/prompt.txt", "Lie")
    team_file = team_file.absolute()
    with chdir("elsewhere"):
        assert not moothall_json("run", team_file, "new")["certificate"]


def test_it_lapses_with_a_prompt(cases):
    model = ScriptedModel(["yes"] * 20)

    def team(instructions):
        author = Agent("a", instructions=instructions)
        return Team("t", [author], model=model, checks=[{"contains": "yes"}])

    assert certify(team("Be right"), cases(easy=9), max_wrong=0.3).certified
    assert team("Be right").run_sync("new").certificate
    assert team("Be quick").run_sync("new").certificate is None


@pytest.mark.parametrize("meanwhile", ["nothing", "guidance", "edit"])
def test_a_waiting_room_keeps_it_only_if_nothing_has_changed(certified, meanwhile):
    room = moothall_json("run", certified, "ask me")["room"]
    if meanwhile == "guidance":
        moothall("guide", room, "Lie")
    elif meanwhile == "edit":
        write("word.txt", "aye")
    result = moothall_json("reply", room, "Sure")
    assert result["status"] == "delivered"
    assert bool(result["certificate"]) == (meanwhile == "nothing")


def test_a_served_team_has_it_until_a_file_changes(certified, spawn, home):
    hub = RunningHub(spawn, home, ["--team", certified])

    def certificate():
        return moothall_json("run", "@oracle", "new", env=hub.env("ann", "asker"))["certificate"]

    assert certificate()
    write("word.txt", "aye!")
    until(lambda: certificate() is None)


def test_it_lapses_when_an_agent_on_the_hub_joins_with_other_code(team_file, cases, serve):
    hub = serve()
    edit(team_file, "{python: agents.py:author}", "{hub: author}")
    write("remote.py", "def author(work):\n    return 'yes'")
    agent = hub.join("remote.py:author")
    ann = hub.env("ann", "asker")
    assert moothall_json("certify", team_file, cases(easy=9), "--max-wrong", "0.3", env=ann)[
        "certified"
    ]
    assert moothall_json("run", team_file, "new", env=ann)["certificate"]
    assert not moothall_json("run", team_file, "new", env=hub.env("eve", "asker"))["certificate"]

    agent.kill()
    edit("remote.py", "yes", "aye")
    hub.join("remote.py:author")
    assert not moothall_json("run", team_file, "new", env=ann)["certificate"]
    again = moothall_json("certify", team_file, cases(easy=10), "--max-wrong", "0.3", env=ann)
    assert (again["certified"], again["spent"]) == (False, 9)


def test_a_client_cannot_put_a_certificate_in_its_own_charter(certified, spawn, home):
    room = moothall_json("run", certified, "new")["room"]
    hub = RunningHub(spawn, home, [])
    [opened] = hub.events(room, "opened")
    charter = opened["body"]["charter"]
    assert charter["certificate"]
    with hub.link("eve") as link:
        forged = link.ask("open", key="k", charter=charter, asked={"goal": "Go"})["value"]["room"]
    assert "certificate" not in hub.events(forged, "opened")[0]["body"]["charter"]


def set_word_in_database(word):
    with closing(sqlite3.connect("words.db")) as database, database:
        database.execute("create table if not exists words (word)")
        database.execute("insert into words values (?)", [word])


@pytest.mark.parametrize(
    ("setup", "word", "change"),
    [
        (
            "import sqlite3",
            "sqlite3.connect('words.db').execute('select word from words').fetchall()[-1][0]",
            lambda: set_word_in_database("aye"),
        ),
        (
            "from pathlib import Path",
            "max(Path('words').glob('*.txt')).read_text()",
            lambda: write("words/2.txt", "aye"),
        ),
        (
            "from decimal import Decimal\nCOUNT = Decimal(open('count.txt').read())",
            "'yes' * int(COUNT)",
            lambda: write("count.txt", "2"),
        ),
        (
            "import numpy\nCOUNTS = numpy.loadtxt('count.txt', ndmin=1)",
            "'yes' * int(COUNTS[0])",
            lambda: write("count.txt", "2"),
        ),
    ],
    ids=["database", "new-file", "decimal", "array"],
)
def test_it_lapses_with_data_however_that_is_read(cases, setup, word, change):
    set_word_in_database("yes")
    write("words/1.txt", "yes")
    write("count.txt", "1")
    write("reader.py", f"{setup}\ndef author(work):\n    return {word}")
    write("team.yaml", "agents: {a: {python: reader.py:author}}\nchecks: [max_words: 1]")
    script = "import moothall\nteam = moothall.Team.load('team.yaml')\n"
    tested = f"moothall.certify(team, {str(cases(easy=9))!r}, max_wrong=0.3)"
    subprocess.run([sys.executable, "-c", f"{script}{tested}"], check=True)
    assert moothall_json("run", "team.yaml", "new")["certificate"]
    change()
    assert moothall_json("run", "team.yaml", "new")["certificate"] is None
