"""Store a little of everything with this release, for all later ones to open.

    PYTHONPATH=tests python tests/promises/keep.py VERSION

Run it once for each release that changes a format, after copying the last `program.py` to
kept/VERSION. Its keys are for these tests alone.
"""

import asyncio
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from support import commands
from support.commands import moothall_json, write
from support.owners import building
from support.postgres import PROGRAMS, Cluster
from support.teams import ask

from moothall import evaluate
from moothall.builder.requests import SaveTeam
from moothall.studies.requests import Label, OpenStudy
from moothall.testing import Use

PASSPHRASE = "kept for the tests"
# In a process of its own, since a certificate lists the path of each module that is loaded.
CERTIFY = """
import moothall, program
moothall.certify(program.parrot, program.LABELLED, max_wrong=0.5)
print(program.parrot.run_sync("Say more").room)
"""


def moothall(*arguments, **options):
    ran = commands.moothall(*arguments, **options)
    assert ran.returncode == 0, ran.stderr
    return ran


def fill(program):
    """The rooms, by what they are for."""
    moothall("policy", "set", write("policy.yaml", "budget: {turns: 30}"))
    client = {"client": "Zoë"}
    keeper = program["keeper"](Use("stock", item="rye"), "There are 3 loaves.")[1]
    write("project/notes.txt", "Broken\n")
    rooms = {
        "billed": program["billing"].run_sync("Bill", inputs=client),
        "nested": program["office"].run_sync("Bill again", inputs=client),
        "private": program["private"].run_sync("Write to ann@example.org"),
        "remembered": keeper.run_sync("How much rye is there?"),
        "talking": program["circle"].run_sync("Talk"),
        "held": program["steps"].run_sync("Ship it"),
        "erased": program["private"].run_sync("Write nothing"),
        "mended": program["mend"].run_sync("Mend it", workspace="project"),
    }
    rooms["branch"] = asyncio.run(program["mend"].branch(rooms["mended"].room, guidance="Whole"))
    moothall("erase", rooms["erased"].room)
    write("report.json", evaluate(program["guesser"]("4"), program["CASES"]).model_dump_json())
    certified = subprocess.check_output([sys.executable, "-B", "-c", CERTIFY], text=True).strip()
    return {name: result.room for name, result in rooms.items()} | {"certified": certified}


async def build_and_rate(text, room):
    async with building() as admin:
        await admin.request(SaveTeam(text=text))
    plan = {
        "title": "Invoices",
        "sides": ["billing"],
        "rubric": ["tidy"],
        "items": [{"room": room}],
    }
    opened = await ask(OpenStudy(key="kept", plan=plan))
    await ask(Label(study=opened.study, item=0, marks=[4], model="scripted"))


def dump(folder):
    """Plain SQL, which any version of PostgreSQL reads."""
    with closing(Cluster(folder)) as cluster:
        moothall("move", url := cluster.new_database())
        command = [PROGRAMS / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("--", "\\", "SET ", "\n")))


def keep(target, scratch):
    os.chdir(shutil.copytree(target, scratch / "kept", ignore=lambda _, names: names))
    os.environ.update(
        MOOTHALL_HOME="plain",
        MOOTHALL_REDACTION_KEY_FILE="redaction.key",
        MOOTHALL_EMBEDDINGS="none",
    )
    program = runpy.run_path(shutil.copy(target / "program.py", "."))
    rooms = fill(program)
    asyncio.run(build_and_rate(program["BUILT"], rooms["billed"]))
    known = {
        "rooms": rooms,
        "token": moothall("token", "create", "ann", "--role", "auditor").stdout.strip(),
        "key": moothall_json("doctor")["public_key"],
        "passphrase": PASSPHRASE,
        "listed": moothall_json("rooms"),
        "results": {room: moothall_json("show", room) for room in rooms.values()},
    }
    write("known.json", json.dumps(known))
    write("export.jsonl", moothall("export", rooms["billed"]).stdout)
    moothall("resume", rooms["billed"], "--out", "out")
    write("postgres.sql", dump(scratch / "postgres"))
    shutil.copytree("plain", "sealed")
    sealing = {"MOOTHALL_HOME": "sealed", "MOOTHALL_NEW_ENCRYPTION_KEY": PASSPHRASE}
    moothall("rekey", env=sealing)
    shutil.make_archive(str(target / "stored"), "zip")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keep(Path(__file__).absolute().with_name("kept") / sys.argv[1], Path(scratch))
