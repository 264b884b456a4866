"""What the hub acknowledges has been synced to the disk first."""

import shutil
import subprocess
import sys
from pathlib import Path

import asyncpg
from support.machine import needs

from moothall.config.environment import Settings
from moothall.protocol.log.events import Entry, LogHead, chain_entry
from moothall.protocol.log.facts import Asked
from moothall.store.connect import open_engine
from moothall.store.tables.logs import LogStore

# An agent is handed a goal, and its caller an answer, only after their commits are acknowledged.
RUN = """
import os, moothall
def a(work):
    os.write(1, f"acknowledged {work.goal}".encode())
    return "the-answer"
result = moothall.Team("t", [a], checks=[]).run_sync("the-goal", on_event=lambda event: (
    event.kind == "passed" and os.write(1, b"acknowledged the-answer")
))
"""
NOTE_PLACE_IN_WAL = """
CREATE TABLE places (place pg_lsn);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO places VALUES (pg_current_wal_insert_lsn()); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON events EXECUTE FUNCTION note()"""


def test_sqlite_syncs_an_event_between_writing_and_acknowledging_it():
    needs(not shutil.which("strace") and "strace is not installed.")
    strace = [
        "strace",
        "-f",
        "-y",
        "-s",
        "5000",
        "-o",
        "trace",
        "-e",
        "trace=pwrite64,write,fsync,fdatasync",
    ]
    ran = subprocess.run([*strace, sys.executable, "-c", RUN], capture_output=True, text=True)
    needs("ptrace" in ran.stderr.lower() and ran.stderr)
    calls = Path("trace").read_text().splitlines()
    for words in ("the-goal", "the-answer"):
        told = next(n for n, call in enumerate(calls) if f"acknowledged {words}" in call)
        on_wal = [call for call in calls[:told] if "moothall.db-wal>" in call]
        written = next(n for n, call in enumerate(on_wal) if words in call)
        assert any("sync(" in call for call in on_wal[written:])


async def test_postgresql_has_flushed_an_event_even_if_its_default_is_not_to_wait(postgres):
    url = f"{postgres}?options=-c%20synchronous_commit%3Doff"
    async with open_engine(Settings(db=url)) as engine:
        db = await asyncpg.connect(postgres)
        try:
            await db.execute(NOTE_PLACE_IN_WAL)
            for room in map(str, range(20)):
                event = chain_entry(Entry("a", Asked(goal="Go")), LogHead(room), 1, "salt")
                assert await LogStore(engine).append([event])
                assert await db.fetchval(
                    "SELECT pg_current_wal_flush_lsn() > max(place) FROM places"
                )
        finally:
            await db.close()
