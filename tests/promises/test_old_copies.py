"""Release 0.1.0 noted neither a copy's room nor a write's asker. copies/fill.py stored these."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.commands import moothall
from support.governance import send_request, stored_bytes
from support.postgres import query

from moothall.config.environment import Settings
from moothall.hub.hub import open_hub
from moothall.hub.rooms.team_state import team_log_name
from moothall.privacy.placeholders import find_codes
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.store.local.originals import LocalOriginals

WORDS = [b"codeword", b"stateword", b"alertword", b"recordedword", b"keptword"]


@pytest.fixture
def rooms(monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("copies") / "stored.zip")
    monkeypatch.setenv("MOOTHALL_HOME", str(Path("stored").absolute()))
    monkeypatch.setenv("MOOTHALL_REDACTION_KEY_FILE", "redaction.key")
    return json.loads(Path("rooms.json").read_text())


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_erasing_reaches_them(rooms, engine, request, monkeypatch):
    if engine == "postgres":
        url = request.getfixturevalue("postgres")
        assert moothall("move", url).returncode == 0
        monkeypatch.setenv("MOOTHALL_DB", url)
        Path("stored/moothall.db").unlink()

    def left():
        stored = stored_bytes(Path("stored"))
        if engine == "postgres":
            stored += repr(query(url, "SELECT body, outline FROM events")).encode()
        return [word for word in WORDS if word in stored]

    assert left() == WORDS
    codes = list(find_codes(str(send_request(requests.ReadEvents(room=rooms["first"])))))
    assert send_request(requests.Erase(room=rooms["first"])).follow_ups == (rooms["follow_up"],)
    send_request(requests.Erase(room=rooms["trial"]))
    assert left() == [b"keptword"]
    assert [each.value for each in LocalOriginals().find("", codes).values()] == ["bob@x.org"]
    assert verify_export("\n".join(send_request(requests.Export(room=rooms["later"])))).receipt


async def test_what_a_model_stored_is_still_its_askers_and_nobody_elses(rooms):
    async with open_hub(Settings()) as hub:
        room = await hub.rooms.load(rooms["first"])
        state = hub.rooms.team_state(team_log_name(room.state))
        anns = SimpleNamespace(id="", state=replace(room.state, asker="ann"))
        assert [await state.read(each, "k") for each in (room, anns)] == [{"k": "stateword"}, {}]
