import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from support.commands import moothall, write
from support.machine import needs
from support.teams import saying

from moothall import Team, checks
from moothall.config.environment import Settings
from moothall.store.engine import Statement, open_engine
from moothall.store.tables.erasures import drop_artifacts_statement


def sql(home, statement, *values):
    with closing(sqlite3.connect(home / "moothall.db")) as db, db:
        return db.execute(statement, values).fetchall()


def test_the_store_and_the_key_are_private(home):
    Team("t", [saying("x")], checks=[]).run_sync("Go")
    assert sql(home, "PRAGMA journal_mode") == [("wal",)]
    assert {(home / name).stat().st_mode & 0o077 for name in ("moothall.db", "signing.key")} == {0}


FULL_DISK = """
mkdir disk && mount -t tmpfs -o size=50m none disk || exit 77
head -c 49M /dev/zero > disk/ballast
export MOOTHALL_HOME=disk/home
"$0" -m moothall run team.yaml Go; echo "status $?"
rm disk/ballast
"$0" -m moothall resume "$("$0" -m moothall rooms | awk 'NR == 2 {print $1}')" | wc -c
"""


def test_a_full_disk_gets_one_line_and_loses_nothing():
    write("a.py", "def a(work): return 'x' * 2_000_000 if work.feedback else 'first'")
    write("team.yaml", "agents: {a: {python: 'a.py:a'}}\nchecks: [contains: xx]")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", FULL_DISK, sys.executable]
    needs(not shutil.which("unshare") and "no unshare")
    ran = subprocess.run(command, capture_output=True, text=True)
    needs(not ran.stdout and ran.stderr)
    assert ran.stdout.split() == ["status", "2", "2000001"]
    [error] = [line for line in ran.stderr.splitlines() if line.startswith("error:")]
    assert "disk is full" in error
    assert "Traceback" not in ran.stderr
    assert "a · draft 2" in ran.stderr


def test_a_backup_of_a_busy_hub_is_whole_and_can_be_a_home(home, monkeypatch):
    team, stop = Team("t", [saying("x")], checks=[checks.Contains("x")]), threading.Event()
    first = team.run_sync("Go")

    def keep_busy():
        while not stop.is_set():
            team.run_sync("More")

    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(keep_busy)
        ran = moothall("backup", "copy")
        stop.set()
    busy.result()
    assert ran.returncode == 0
    assert "not empty" in moothall("backup", "copy").stderr

    assert sql(Path("copy"), "PRAGMA integrity_check") == [("ok",)]
    listed, logged = (sql(Path("copy"), f"SELECT room FROM {t}") for t in ("rooms", "events"))
    assert set(listed) == set(logged) > {(first.room,)}
    monkeypatch.setenv("MOOTHALL_HOME", "copy")
    write("room.jsonl", moothall("export", first.room).stdout)
    assert moothall("verify", "room.jsonl", "--key", first.receipt.key).returncode == 0


def test_a_backup_changes_nothing_and_takes_no_other_hubs_key(home):
    team = Team("t", [saying("x")], checks=[checks.Contains("x")])
    team.run_sync("Go")
    assert moothall("backup", ".", env={"MOOTHALL_ENCRYPTION_KEY": "new"}).returncode == 0
    assert team.run_sync("Again").answer == "x"

    other = {"MOOTHALL_HOME": "other"}
    moothall("token", "create", "ann", "--role", "asker", env=other)
    ran = moothall("backup", "copy", "--db", home / "moothall.db", env=other)
    assert ("signing key is not at" in ran.stderr, Path("copy").exists()) == (True, False)


async def test_erased_files_leave_no_bytes_in_the_unused_parts_of_pages(home):
    """In SQLite 3.40, a plain DELETE leaves those of four of these rooms."""
    lots, rooms = random.Random(7), [f"<{number:06}>" for number in range(600)]
    sizes = [5, 10, 30, 60, 200, 900]
    files = [(room, str(n), room.encode() * lots.choice(sizes)) for room in rooms for n in range(9)]
    lots.shuffle(files)
    gone = lots.sample(rooms, 450)
    async with open_engine(Settings()) as engine:
        await engine.execute(
            Statement.insert("artifacts", "room text, digest text, content bytea"), files
        )
        await engine.execute(drop_artifacts_statement("room text"), [(room,) for room in gone])
        await engine.scrub()
    stored = (home / "moothall.db").read_bytes()
    assert not any(room.encode() * 3 in stored for room in gone)
