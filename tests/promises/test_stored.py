"""What a release stored opens, whole, in every later one. keep.py stored it."""

import asyncio
import json
import runpy
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.commands import moothall, moothall_json, write
from support.owners import Owner, building
from support.postgres import query
from support.teams import ask, events_of, saying

from moothall import EvalReport, MoothallError, Team, evaluate
from moothall.builder.requests import ReadSavedTeam, ReadTeamText
from moothall.config.environment import Settings
from moothall.errors import Refusal
from moothall.hub.hub import open_hub
from moothall.protocol import requests
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.facts import Asked
from moothall.protocol.log.verify import verify_export
from moothall.studies.requests import ListStudies, ReadFindings

RELEASES = sorted(Path(__file__).with_name("kept").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def kept(request, monkeypatch):
    shutil.unpack_archive(request.param / "stored.zip")
    monkeypatch.setenv("MOOTHALL_HOME", str(Path("plain").absolute()))
    monkeypatch.setenv("MOOTHALL_REDACTION_KEY_FILE", "redaction.key")
    program = SimpleNamespace(**runpy.run_path(request.param / "program.py"))
    return SimpleNamespace(program=program, **json.loads(Path("known.json").read_text()))


@pytest.fixture(params=["plain", "sealed", "postgres"])
def store(request, kept, monkeypatch):
    if request.param == "sealed":
        monkeypatch.setenv("MOOTHALL_HOME", str(Path("sealed").absolute()))
        monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", kept.passphrase)
    elif request.param == "postgres":
        monkeypatch.setenv("MOOTHALL_DB", url := request.getfixturevalue("postgres"))
        query(url, Path("postgres.sql").read_text("utf-8"), script=True)
    return kept


def known_part(now, then):
    """A later release may say more."""
    if isinstance(then, dict):
        return {key: known_part(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [known_part(*pair) for pair in zip(now, then, strict=True)]
    return now


async def test_every_room_reads_as_it_did_and_its_export_verifies(store):
    listed = [room.model_dump(mode="json") for room in await ask(requests.ListRooms())]
    assert known_part(listed, store.listed) == store.listed
    for room, then in store.results.items():
        now = (await ask(requests.ReadResult(room=room))).model_dump(mode="json")
        assert known_part(now, then) == then
        assert verify_export("\n".join(await ask(requests.Export(room=room))), store.key).intact
    assert (await ask(requests.ReadPolicy())).budget.turns == 30
    async with open_hub(Settings()) as hub:
        assert (await hub.directory.authenticate(store.token)).role == "auditor"


@pytest.mark.parametrize("kept", RELEASES[:1], ids=["0.1.0"], indirect=True)
async def test_its_rooms_count_towards_the_storage_of_the_askers_at_the_top(store):
    def sql(statement):
        if url := Settings().postgres_url:
            return query(url, statement)
        with closing(sqlite3.connect(Settings().store_path)) as db, db:
            return db.execute(statement).fetchall()

    await asyncio.to_thread(sql, "UPDATE rooms SET asker = 'ann' WHERE parent IS NULL")
    async with open_hub(Settings(), HubLimits(storage_mb=0.01)) as hub:
        ann = Owner(hub, "ann", "auditor")
        assert await ann.request(requests.Export(room=store.rooms["billed"]))
        charter = Team("t", [saying("Hi")], checks=[]).loaded.compile([]).charter
        opening = requests.Open(key="key", charter=charter, asked=Asked(goal="Go"))
        with pytest.raises(Refusal, match="ann has no storage left"):
            await Owner(hub, "ann").request(opening)
        await Owner(hub, "bob").request(opening)
    charged = await asyncio.to_thread(sql, "SELECT room, bytes FROM storage WHERE owner = 'ann'")
    sizes = dict(charged)
    assert sizes.pop("") == sum(sizes.values())
    assert sizes.keys() == {room["room"] for room in store.listed}
    assert any(room["parent"] for room in store.listed)


async def test_the_program_carries_on_with_all_that_it_had(store):
    program, rooms = store.program, store.rooms
    talked = await program.circle.resume(rooms["talking"], reply="red")
    assert (talked.answer, talked.receipt.key) == ("zoe red max amy", store.key)
    assert (await program.steps.resume(rooms["held"], reply="yes")).answer == "Ship it"
    assert (await program.private.resume(rooms["private"])).answer == "Write to ann@example.org"
    again = program.billing.run_sync("Once more", after=rooms["billed"])
    assert again.answer == "Invoice 6 for Zoë – paid"

    model, keeper = program.keeper("Still 3.")
    keeper.run_sync("How much rye is there now?")
    assert "There are 3 loaves." in model.prompts[0]
    anew = evaluate(program.guesser("5"), program.CASES)
    compared = anew.compared_with(EvalReport.read("report.json")).comparison
    assert (anew.wrong, compared.pairs) == (1, 1)


@pytest.mark.parametrize("kept", RELEASES[1:], ids=lambda folder: folder.name, indirect=True)
async def test_its_patches_certificates_built_teams_and_studies_are_whole(store):
    rooms = store.rooms
    assert "examined" in [event.kind for event in await events_of(rooms["mended"])]
    branch = await store.program.mend.branch(rooms["mended"], guidance="Anew")
    assert b"-Broken\n+Anew\n" in branch.artifacts[0].content
    applied = await asyncio.to_thread(moothall, "apply", rooms["branch"], "--workspace", "project")
    assert Path("project/notes.txt").read_text() == "Whole\n", applied.stderr

    certified = await ask(requests.ReadResult(room=rooms["certified"]))
    assert certified.certificate.wrong_at_most == 0.5
    async with building() as admin:
        [version] = (await admin.request(ReadSavedTeam(team="poet"))).versions
        stored = await admin.request(ReadTeamText(source=version.source))
    assert stored.text == store.program.BUILT
    [study] = await ask(ListStudies())
    [standing] = (await ask(ReadFindings(study=study.study))).standings
    assert (study.title, standing.counts[4]) == ("Invoices", 1)


def test_its_export_and_its_receipt_verify(kept):
    export = moothall_json("verify", "export.jsonl", "--key", kept.key)
    receipt = moothall_json("verify", "out/receipt.json", "--key", kept.key)
    assert (export["intact"], receipt["files"]) == (True, ["answer.txt", "lines.bin"])
    assert (
        export["receipt"] == receipt["receipt"] == json.loads(Path("out/receipt.json").read_text())
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("out/answer.txt", "paid", "owed", "NOT VERIFIED: answer.txt is not what the receipt"),
        ("out/receipt.json", '"rule"', '"executed"', "NOT VERIFIED: the receipt was changed"),
        ("out/receipt.json", "receipt/", "receipt/99", "from a newer Moothall"),
        ("export.jsonl", "export/", "export/99", "from a newer Moothall"),
    ],
)
def test_one_that_is_changed_or_newer_does_not(kept, file, old, new, says):
    write(file, Path(file).read_text("utf-8").replace(old, new))
    ran = moothall("verify", file.replace("answer.txt", "receipt.json"))
    assert (ran.returncode, says in ran.stdout + ran.stderr) == (2 if "newer" in says else 1, True)


def test_a_newer_report_is_known_for_one(kept):
    write("report.json", Path("report.json").read_text().replace("report/", "report/99"))
    with pytest.raises(MoothallError, match="from a newer Moothall"):
        EvalReport.read("report.json")


def test_a_newer_store_is_refused_untouched_even_after_a_crash(kept):
    with closing(sqlite3.connect("sealed/moothall.db", isolation_level=None)) as newer:
        newer.executescript("DROP TABLE keyring; PRAGMA user_version = 99")
        crashed = shutil.copytree("sealed", Path("crashed"))
    before = {file: file.read_bytes() for file in (crashed / "moothall.db", *crashed.glob("*-wal"))}
    ran = moothall("rooms", env={"MOOTHALL_HOME": "crashed"})
    assert (ran.returncode, "from a newer Moothall" in ran.stderr) == (2, True)
    assert len(before) == 2
    assert {file: file.read_bytes() for file in before} == before


def test_a_running_hub_stops_writing_once_a_newer_one_has_migrated_the_store(sql):
    newer = "UPDATE hub SET format = 99" if Settings().postgres_url else "PRAGMA user_version = 99"

    def upgrader(work):
        sql(newer)
        return "done"

    with pytest.raises(MoothallError, match="from a newer Moothall"):
        Team("t", [upgrader], checks=[]).run_sync("Go")
    assert sql("SELECT kind FROM events ORDER BY number DESC LIMIT 1") == [("leased",)]


def test_another_programs_database_is_left_alone(monkeypatch):
    with closing(sqlite3.connect("theirs.db")) as db:
        db.execute("CREATE TABLE orders (id)")
    before = Path("theirs.db").read_bytes()
    monkeypatch.setenv("MOOTHALL_DB", "theirs.db")
    with pytest.raises(MoothallError, match="another program's database"):
        Team("t", [saying("x")], checks=[]).run_sync("Go")
    assert Path("theirs.db").read_bytes() == before
