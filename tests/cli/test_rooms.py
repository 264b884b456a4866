"""`rooms`, `show`, `export` and `verify`, as real processes."""

import json
from pathlib import Path

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import saying

from moothall import Team, checks


@pytest.fixture
def room():
    """A room that delivered its second draft."""
    return Team("t", [saying("maybe", "yes")], checks=[checks.Contains("yes")]).run_sync("Go").room


def test_rooms_lists_a_room_with_its_status(room):
    listed = moothall_json("rooms")
    assert [(each["room"], each["status"]) for each in listed] == [(room, "delivered")]


def test_show_prints_rejected_drafts_too(room):
    assert "draft 1 rejected" in moothall("show", room).stdout


def test_an_export_is_trusted_only_under_the_hubs_key(room):
    exported = moothall("export", room).stdout
    Path("room.jsonl").write_text(exported.replace("\n", "\r\n"), "utf-16")  # as PowerShell does
    assert "No trusted key was given" in moothall("verify", "room.jsonl").stdout
    trusted = moothall("verify", "room.jsonl", "--key", moothall_json("doctor")["public_key"])
    assert trusted.returncode == 0
    assert "passed contains (rule" in trusted.stdout
    assert "signed by the key that you gave" in trusted.stdout


def test_verify_names_the_event_that_was_changed(room):
    lines = moothall("export", room).stdout.splitlines()
    changed = next(json.loads(line)["seq"] for line in lines if "maybe" in line)
    tampered = moothall("verify", write("room.jsonl", "\n".join(lines).replace("maybe", "never")))
    assert tampered.returncode == 1
    assert tampered.stdout == f"NOT VERIFIED: event {changed} was changed.\n"
