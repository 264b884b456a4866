"""`moothall backup` of a SQLite hub."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import moothall, write
from support.governance import send_request
from support.teams import saying

from moothall import MoothallError, Team, checks
from moothall.config.environment import Settings
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.store.backup import back_up
from moothall.store.key_files import load_signer


def sql(folder, statement):
    with closing(sqlite3.connect(Path(folder, "moothall.db"))) as db:
        return db.execute(statement).fetchall()


def team():
    return Team("t", [saying("x")], checks=[checks.Contains("x")])


def test_a_backup_of_a_busy_hub_is_whole_and_can_be_a_home(monkeypatch):
    first = team().run_sync("Go")
    stop = threading.Event()

    def keep_busy():
        while not stop.is_set():
            team().run_sync("More")

    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(keep_busy)
        ran = moothall("backup", "copy")
        stop.set()
    busy.result()
    assert ran.returncode == 0

    assert sql("copy", "PRAGMA integrity_check") == [("ok",)]
    listed = set(sql("copy", "SELECT room FROM rooms"))
    assert listed == set(sql("copy", "SELECT room FROM events")) > {(first.room,)}
    monkeypatch.setenv("MOOTHALL_HOME", "copy")
    export = "\n".join(send_request(requests.Export(room=first.room)))
    assert verify_export(export, first.receipt.key).trusted
    assert team().run_sync("Go").receipt.key == first.receipt.key


def test_a_backup_does_not_encrypt_the_original(monkeypatch):
    team().run_sync("Go")
    with monkeypatch.context() as patch:
        patch.setenv("MOOTHALL_ENCRYPTION_KEY", "new")
        back_up(Settings(), Path())
    assert team().run_sync("Again").answer == "x"


def test_a_folder_that_holds_anything_is_refused():
    write("copy/notes.txt", "mine")
    with pytest.raises(MoothallError, match="not empty"):
        back_up(Settings(), Path("copy"))


def test_another_hubs_key_is_not_put_into_a_backup(home):
    team().run_sync("Go")
    load_signer(Path("other"))
    with pytest.raises(MoothallError, match="signing key is not at"):
        back_up(Settings(home="other", db=str(home / "moothall.db")), Path("copy"))
    assert not Path("copy").exists()
