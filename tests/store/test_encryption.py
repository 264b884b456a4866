"""Encryption at rest: turning it on, changing its key, and turning it off."""

import asyncio
from contextlib import closing

import pytest
from support.commands import moothall, write
from support.governance import send_request, stored_bytes
from support.teams import saying

from moothall import Agent, Artifact, MoothallError, Team, checks, tools
from moothall.memory.knowledge import folders
from moothall.memory.store import MemoryStore
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.store.sqlite.database import Database
from moothall.testing import ScriptedModel, Use

KEY = "MOOTHALL_ENCRYPTION_KEY"
NEW = "MOOTHALL_NEW_ENCRYPTION_KEY"
WORDS = [b"goalword", b"fileword", b"stateword", b"answerword", b"noteword"]


def work_with_everything():
    """Run a room that stores each of `WORDS` in another place. Return its team and its result."""
    write("notes/a.md", "A noteword.")
    uses = [Use("set_state", key="k", value="stateword"), Use("search_documents", query="noteword")]
    own = [tools.State(), tools.Knowledge("notes")]
    agent = Agent("a", model=ScriptedModel([uses, "answerword"]), tools=own, memory=True)
    team = Team("t", [agent], checks=[checks.Contains("answer")])
    return team, team.run_sync("goalword", files=[Artifact.of("f.txt", "fileword " * 2000)])


def found(home):
    return [word for word in WORDS if word in stored_bytes(home)]


def assert_readable(team, room):
    assert verify_export("\n".join(send_request(requests.Export(room=room)))).intact
    assert asyncio.run(team.resume(room)).answer == "answerword"
    assert MemoryStore().list_for(None, None)[0].text == "answerword"
    assert send_request(requests.ListRooms())[0].goal == "goalword"


def test_with_a_key_no_content_is_in_the_data_folder(home, monkeypatch):
    monkeypatch.setenv(KEY, "correct horse")
    team, result = work_with_everything()
    assert found(home) == []
    assert_readable(team, result.room)


@pytest.mark.parametrize(
    ("key", "complaint"), [("wrong", "is not the passphrase"), ("", "is encrypted")]
)
def test_without_the_right_key_nothing_is_changed(home, monkeypatch, key, complaint):
    team = Team("t", [saying("x")], checks=[])
    monkeypatch.setenv(KEY, "correct horse")
    team.run_sync("Go")
    before = stored_bytes(home)
    monkeypatch.setenv(KEY, key)
    with pytest.raises(MoothallError, match=complaint):
        team.run_sync("Go")
    assert stored_bytes(home) == before


def test_content_survives_being_encrypted_rekeyed_and_decrypted(home, monkeypatch):
    team, result = work_with_everything()
    assert found(home) == WORDS
    for old, new in (("", "one"), ("one", "two")):
        assert moothall("rekey", env={KEY: old, NEW: new}).returncode == 0
        monkeypatch.setenv(KEY, new)
        folders._opened.cache_clear()
        assert found(home) == []
        assert_readable(team, result.room)
    assert moothall("rekey", env={KEY: "one", NEW: "two"}).returncode == 0, "it can be run again"
    assert moothall("rekey", "--decrypt").returncode == 0
    monkeypatch.delenv(KEY)
    assert found(home) == WORDS
    assert_readable(team, result.room)


def test_rekeying_a_store_that_does_not_exist_is_refused():
    assert "no store" in moothall("rekey", "--db", "typo.db", env={NEW: "three"}).stderr


def test_a_process_with_the_old_key_writes_nothing(home):
    with closing(Database(home / "moothall.db")) as old:
        Database(home / "moothall.db", passphrase="new").close()
        with pytest.raises(MoothallError, match=r"key of .* has changed"), old.transaction():
            pytest.fail("it could write")


def test_on_each_engine_the_key_can_be_set_and_changed(sql, monkeypatch):
    def stored():
        return b"".join(bytes(body) for [body] in sql("SELECT body FROM events"))

    team = Team("t", [saying("plainly")], checks=[checks.Contains("plain")])
    before = team.run_sync("Go")
    assert b"plainly" in stored()
    monkeypatch.setenv(KEY, "first")
    team.run_sync("Go")
    assert b"plainly" not in stored()
    assert moothall("rekey", env={NEW: "second"}).returncode == 0
    with pytest.raises(MoothallError, match=KEY):
        team.run_sync("Go")
    monkeypatch.setenv(KEY, "second")
    assert asyncio.run(team.resume(before.room)).answer == "plainly"
    assert team.run_sync("Go").receipt.key == before.receipt.key
