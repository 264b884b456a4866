"""Verifying an export names the first thing in it that was changed."""

import json

import pytest
from support.teams import ask, saying

from moothall import Artifact, Completion, MoothallError, Team, checks
from moothall.protocol import requests
from moothall.protocol.log.events import Entry, Event, LogHead, chain_entry
from moothall.protocol.log.export import export_lines
from moothall.protocol.log.signing import Signer
from moothall.protocol.log.verify import verify_export
from moothall.rules.views.readers import OwnerReader
from moothall.store.key_files import load_signer


@pytest.fixture
async def lines():
    """The export of a room that delivered text, data and a file at its second attempt."""
    right = Completion("right é\u2028", {"n": 0.1}, [Artifact.of("a.txt", "file")])
    result = await Team("t", [saying("wrong", right)], checks=[checks.Contains("right")]).run("Go")
    return await ask(requests.Export(room=result.room))


def problem(lines, key=None):
    found = verify_export("\n".join(lines), key)
    assert found.intact == (not found.problem)
    return found.problem


def events_in(lines):
    return [Event.model_validate_json(line) for line in lines[1:-2]]


def test_an_export_is_trusted_only_with_the_hubs_key(lines, home):
    text = "\n".join(lines)
    assert verify_export(text).intact
    assert not verify_export(text).trusted
    assert verify_export(text, load_signer(home).public_key).trusted
    assert "not by the key that you gave" in problem(lines, Signer(bytes(32)).public_key)


def test_a_verified_export_gives_its_receipt(lines):
    assert verify_export("\n".join(lines)).receipt.artifacts[0].name == "a.txt"


@pytest.mark.parametrize("field", ["body", "time", "actor", "audience", "prev", "hash", "seq"])
def test_the_changed_event_is_named(lines, field):
    others = {"body": {"salt": ""}, "time": 1, "audience": ["x"], "seq": 99}
    for seq in range(1, len(lines) - 2):
        event = {**json.loads(lines[seq]), field: others.get(field, "0" * 63)}
        assert (
            problem([*lines[:seq], json.dumps(event), *lines[seq + 1 :]])
            == f"event {seq} was changed"
        )


def test_the_dropped_reordered_or_blanked_event_is_named(lines):
    last = len(lines) - 3
    for seq in range(1, last + 1):
        assert problem(lines[:seq] + lines[seq + 1 :]).startswith(f"event {seq} was dropped")
        blank = json.dumps({**json.loads(lines[seq]), "body": None})
        assert problem([*lines[:seq], blank, *lines[seq + 1 :]]).startswith(
            f"event {seq} was changed"
        )
    for seq in range(1, last):
        swapped = [*lines[:seq], lines[seq + 1], lines[seq], *lines[seq + 2 :]]
        assert problem(swapped) == f"event {seq} was reordered"


def test_a_cut_anywhere_is_noticed(lines):
    text = "\n".join(lines)
    for length in range(len(lines[0]), len(text), 97):
        assert "cut off" in verify_export(text[:length]).problem


def test_a_changed_artifact_is_named(lines):
    lines[-2] = json.dumps({**json.loads(lines[-2]), "base64": "AAAA"})
    assert problem(lines).startswith("a.txt of event")


def test_a_rewritten_chain_fits_neither_the_seal_nor_the_receipt(lines, home):
    forged = []
    head = LogHead(events_in(lines)[0].room)
    for event in events_in(lines):
        fact = (
            event.fact.model_copy(update={"goal": "Other"}) if event.kind == "asked" else event.fact
        )
        forged.append(
            chain_entry(Entry(event.actor, fact, event.audience), head, event.time, "salt")
        )
        head = LogHead(head.room, forged[-1].seq, forged[-1].hash)
    blobs = {Artifact.of("a", "file").digest: b"file"}
    resealed = list(export_lines(forged, blobs, load_signer(home)))
    assert "rewritten" in problem(resealed[:-1] + lines[-1:])
    assert "receipt is for another" in problem(resealed)


def test_an_export_with_withheld_bodies_still_verifies(lines, home):
    seen = [OwnerReader(frozenset({"stranger"})).filter_event(event) for event in events_in(lines)]
    text = "\n".join(
        export_lines(seen, {Artifact.of("a", "file").digest: b"file"}, load_signer(home))
    )
    assert "wrong" not in text
    assert verify_export(text).intact
    assert verify_export(text).withheld > 0


@pytest.mark.parametrize(
    "text", ["", "hello", "[]", '{"format": "moothall-export/2", "room": "r"}']
)
def test_another_kind_of_file_is_refused(text):
    with pytest.raises(MoothallError, match="export"):
        verify_export(text)
