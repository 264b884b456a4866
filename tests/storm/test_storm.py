"""Short storms of faults, and proof that the checker sees each kind of damage."""

import json
import os
import pickle
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

from support.machine import needs
from support.postgres import PROGRAMS

from storm import checker


def storm(engine, folder, *options):
    needs(engine == "postgres" and not PROGRAMS and "PostgreSQL is not installed.")
    ran = subprocess.run(
        [sys.executable, "-m", "storm", engine, str(folder), *map(str, options)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    needs(ran.stderr.startswith(("unshare:", "mount:")) and ran.stderr)
    assert ran.stdout, ran.stderr
    return json.loads(ran.stdout)


def test_nothing_is_lost_on_postgresql():
    report = storm("postgres", "run", "--faults", 14, "--seed", 3)
    assert report["problems"] == []
    assert {"crash_postgres", "kill_hub", "fill_disk"} <= set(report["faults"])
    assert report["rooms"]["delivered"] > 0


def test_nothing_is_lost_on_sqlite_and_the_checker_would_have_seen_it():
    report = storm("sqlite", "run", "--faults", 10, "--seed", 9)
    assert report["problems"] == []
    assert {"kill_hub", "kill_agent", "fill_disk"} <= set(report["faults"])

    evidence = pickle.loads(Path("run/evidence.pickle").read_bytes())
    told = evidence[2]
    delivered = (line["room"] for line in told if line.get("status") == "delivered")
    room = next(room for room in delivered if evidence[0][room][-1].kind == "ended")
    for complaint, spoil in SPOILERS.items():
        logs, files, told = deepcopy(evidence)
        spoil(logs[room], told)
        assert any(complaint in found for found in checker.problems(logs, files, told)), complaint


def test_a_hub_that_acknowledges_before_it_commits_is_caught():
    options = "--faults", 3, "--seed", 482, "--hub", "storm.hasty", "--patience", 2
    report = storm("sqlite", "run", *options)
    assert any("does not bear out" in problem for problem in report["problems"])


def each(log, kind):
    return [event for event in log if event.kind == kind]


def sign_own_drafts(log, _):
    for verdict in each(log, "judged"):
        verdict.actor = each(log, "passed")[-1].body["author"]


SPOILERS = {
    "chain breaks": lambda log, _: log[1].body.update(goal="Another"),
    "has not ended": lambda log, _: log.pop(),
    "hung until": lambda log, _: log[-1].body.update(status="exhausted"),
    "different keys": lambda log, _: log[-1].body["receipt"].update(key="00" * 32),
    "accepted twice": lambda log, _: log.insert(-1, each(log, "drafted")[0]),
    "without a lease": lambda log, _: [log.remove(event) for event in each(log, "leased")],
    "round the gate": sign_own_drafts,
    "receipt does not verify": lambda log, _: log[-1].body["receipt"].update(author="another"),
    "although it was paused": lambda log, _: setattr(each(log, "asked")[0], "kind", "paused"),
    "outlasted its erasure": lambda log, _: setattr(log[-1], "kind", "erased"),
    "out of order": lambda _, told: told.append(next(line for line in told if "seq" in line)),
    "does not bear out": lambda log, told: told.append({"room": log[0].room, "stored": "never"}),
}
