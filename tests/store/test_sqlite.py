"""What is particular to SQLite: its files, their durability, and a full disk."""

import random
import shutil
import subprocess
import sys

import pytest
from support.commands import moothall, moothall_json, write
from support.machine import needs
from support.teams import saying

from moothall import Team
from moothall.config.environment import Settings
from moothall.store.connect import open_engine
from moothall.store.engine import Statement
from moothall.store.tables.erasures import drop_artifacts_statement


def test_the_store_and_the_key_are_private(home):
    Team("t", [saying("x")], checks=[]).run_sync("Go")
    assert {(home / name).stat().st_mode & 0o077 for name in ("moothall.db", "signing.key")} == {0}


@pytest.mark.parametrize("is_new", [True, False])
async def test_every_commit_is_synced_to_the_disk(is_new):
    """`synchronous` belongs to a connection, so it must also be set on a store that exists."""
    if not is_new:
        await Team("t", [saying("x")], checks=[]).run("Go")
    async with open_engine(Settings()) as engine:
        assert await engine.query("PRAGMA journal_mode") == [("wal",)]
        assert await engine.query("PRAGMA synchronous") == [(2,)]  # FULL
        assert await engine.query("PRAGMA fullfsync") == [(1,)]


# The small disk exists only inside the namespace, so the store is then copied to one with room.
RUN_ON_A_FULL_DISK = """
mkdir disk && mount -t tmpfs -o size=1m none disk || exit 77
MOOTHALL_HOME=disk/home "$0" -m moothall run team.yaml Go; echo "status $?"
cp -r disk/home "$MOOTHALL_HOME"
"""


def test_a_full_disk_gets_one_line_and_loses_nothing():
    write("a.py", "def a(work): return 'x' * 2_000_000 if work.feedback else 'first'")
    write("team.yaml", "agents: {a: {python: 'a.py:a'}}\nchecks: [contains: xx]")
    needs(not shutil.which("unshare") and "no unshare")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", RUN_ON_A_FULL_DISK]
    ran = subprocess.run([*command, sys.executable], capture_output=True, text=True)
    needs(not ran.stdout and ran.stderr)
    assert ran.stdout == "status 2\n"
    [error] = [line for line in ran.stderr.splitlines() if line.startswith("error:")]
    assert "disk is full" in error
    assert "Traceback" not in ran.stderr

    [room] = moothall_json("rooms")
    resumed = moothall("resume", room["room"])
    assert len(resumed.stdout) == 2_000_001
    assert "a · draft 2" in resumed.stderr


async def test_erased_files_leave_no_bytes_in_the_unused_parts_of_pages(home):
    """In SQLite 3.40, a plain DELETE leaves those of four of these rooms."""
    rng = random.Random(7)
    rooms = [f"<{number:06}>" for number in range(600)]
    sizes = [5, 10, 30, 60, 200, 900]
    files = [(room, str(n), room.encode() * rng.choice(sizes)) for room in rooms for n in range(9)]
    rng.shuffle(files)
    gone = rng.sample(rooms, 450)
    async with open_engine(Settings()) as engine:
        await engine.execute(
            Statement.insert("artifacts", "room text, digest text, content bytea"), files
        )
        await engine.execute(drop_artifacts_statement("room text"), [(room,) for room in gone])
        await engine.scrub()
    stored = (home / "moothall.db").read_bytes()
    assert not any(room.encode() * 3 in stored for room in gone)
