"""Encryption of what is stored, and its erasure."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from support.commands import moothall, write
from support.governance import Gate, do, enact, running, stored_bytes
from support.machine import until
from support.teams import saying

from moothall import Agent, Artifact, MoothallError, Team, checks, tools
from moothall.memory.knowledge import folders
from moothall.memory.store import MemoryStore
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.store.sqlite.database import Database
from moothall.testing import ScriptedModel, Use

KEY, NEW = "MOOTHALL_ENCRYPTION_KEY", "MOOTHALL_NEW_ENCRYPTION_KEY"
WORDS = [b"goalword", b"fileword", b"stateword", b"answerword", b"noteword"]


def work_with_everything():
    write("notes/a.md", "A noteword.")
    uses = [Use("set_state", key="k", value="stateword"), Use("search_documents", query="noteword")]
    own = [tools.State(), tools.Knowledge("notes")]
    agent = Agent("a", model=ScriptedModel([uses, "answerword"]), tools=own, memory=True)
    team = Team("t", [agent], checks=[checks.Contains("answer")])
    return team, team.run_sync("goalword", files=[Artifact.of("f.txt", "fileword " * 2000)])


def found(home):
    return [word for word in WORDS if word in stored_bytes(home)]


def is_whole(team, room):
    export = verify_export("\n".join(do(requests.Export(room=room))))
    kept = asyncio.run(team.resume(room)).answer, MemoryStore().list_for(None, None)[0].text
    return (
        export.intact
        and kept == ("answerword",) * 2
        and do(requests.ListRooms())[0].goal == "goalword"
    )


def test_with_a_key_no_content_is_in_the_data_folder(home, monkeypatch):
    monkeypatch.setenv(KEY, "correct horse")
    team, result = work_with_everything()
    assert (found(home), is_whole(team, result.room)) == ([], True)
    before = stored_bytes(home)
    for key, complaint in (("wrong", "is not the passphrase"), ("", "is encrypted")):
        monkeypatch.setenv(KEY, key)
        with pytest.raises(MoothallError, match=complaint):
            team.run_sync("Go")
    assert stored_bytes(home) == before


def test_plain_data_is_encrypted_its_key_rotated_and_it_is_decrypted_again(home, monkeypatch):
    team, result = work_with_everything()
    assert found(home) == WORDS
    for old, new in (("", "one"), ("one", "two")):
        assert moothall("rekey", env={KEY: old, NEW: new}).returncode == 0
        monkeypatch.setenv(KEY, new)
        folders._opened.cache_clear()
        assert (found(home), is_whole(team, result.room)) == ([], True)
    assert moothall("rekey", env={KEY: "one", NEW: "two"}).returncode == 0, "it can be run again"
    assert "no store" in moothall("rekey", "--db", "typo.db", env={NEW: "three"}).stderr
    assert moothall("rekey", "--decrypt").returncode == 0
    monkeypatch.delenv(KEY)
    assert (found(home), is_whole(team, result.room)) == (WORDS, True)


def test_a_process_with_the_old_key_writes_nothing(home):
    with closing(Database(home / "moothall.db")) as old:
        Database(home / "moothall.db", passphrase="new").close()
        with pytest.raises(MoothallError, match=r"key of .* has changed"), old.transaction():
            pytest.fail("it could write")


def test_an_erased_room_keeps_its_chain_its_verdicts_and_no_content(home):
    inner = Team("inner", [saying("answerword")], checks=[])
    team = Team("t", [inner], checks=[checks.Contains("answer")])
    result = team.run_sync("goalword", files=[Artifact.of("f.txt", "fileword " * 2000)])
    kept = Team("t", [saying("noteword")], checks=[]).run_sync("Go")
    with pytest.raises(MoothallError, match="role asker may not"):
        do(requests.Erase(room=result.room), "local", "asker")
    do(requests.Erase(room=result.room), "ann")
    do(requests.Erase(room=result.room), "ann")
    assert (found(home), do(requests.ReadResult(room=kept.room)).answer) == (
        [b"noteword"],
        "noteword",
    )

    export = verify_export("\n".join(do(requests.Export(room=result.room))))
    assert (export.intact, export.withheld) == (True, export.events - 1)
    erased, account = (
        do(ask(room=result.room)) for ask in (requests.ReadResult, requests.ReadAccount)
    )
    assert (erased.status, erased.answer, erased.drafts) == ("delivered", None, [])
    assert ([v.outcome for v in account.verdicts], account.deeds[-1].by) == (["pass"], "ann")
    assert "erased" in moothall("show", result.room).stdout
    with pytest.raises(MoothallError, match="erased"):
        asyncio.run(team.resume(result.room))
    with pytest.raises(MoothallError, match="erased"):
        team.run_sync("More", after=result.room)


def test_a_body_that_is_merely_missing_is_damage_and_no_erasure(home):
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    with closing(sqlite3.connect(home / "moothall.db")) as db, db:
        db.execute("UPDATE events SET body = NULL WHERE seq = 2")
    with pytest.raises(MoothallError, match=r"Event 2 .* is damaged"):
        do(requests.ReadResult(room=room))


def test_a_running_room_is_not_erased():
    with running(Team("t", {"a": (gate := Gate())}, checks=[])) as (room, _):
        until(lambda: gate.calls)
        with pytest.raises(MoothallError, match="Cancel it first"):
            do(requests.Erase(room=room))


def test_rooms_expire_once_they_have_ended_long_enough_ago(home, skip_hours):
    enact("retention_days: 2")
    team = Team("t", [lambda work: work.prompt], checks=[])
    team.run_sync("goalword")
    Team("t", [lambda work: work.ask("Well?")], checks=[]).run_sync("stateword")
    skip_hours(25)
    team.run_sync("noteword")
    skip_hours(25)
    assert [room.erased for room in do(requests.ListRooms())] == [False, False, True]
    assert found(home) == [b"stateword", b"noteword"]
