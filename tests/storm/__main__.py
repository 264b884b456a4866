"""Keep rooms busy, inflict faults, and have the checker judge. Exits with 1 if it finds fault."""

import argparse
import json
import os
import pickle
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from storm import checker

COUNTED_KINDS = ("paused", "replied", "recalled", "erased", "snapshotted", "examined")


def written():
    return sum(ledger.stat().st_size for ledger in Path().glob("*.ledger"))


def has_crashed(log):
    """uvicorn fails an assertion of its own if it is shut down during a WebSocket's handshake."""
    return log.count("Traceback") > log.count("assert not self.eof_sent")


def inflict(world, faults, seed):
    chance = random.Random(seed)
    done = Counter()
    kinds = world.faults
    world.tend(60, until=lambda: written() > 10_000)
    for fault in chance.choices(list(kinds), list(kinds.values()), k=faults):
        if chance.random() < 0.3:  # the others pile up on one another
            world.tend(15, until=lambda mark=written() + 2000: written() > mark)  # noqa: B008
        world.tend(chance.uniform(0, 0.3))
        if world.askers.exit_code is not None:
            break
        fault(chance)
        done[fault.__name__] += 1
    return done


def settle(world, seconds):
    """Without faults or new goals, until every room has ended."""
    unended = "SELECT count(*) FROM rooms WHERE status = 'running'"
    Path("enough").touch()
    world.tend(60, until=world.is_calm)
    world.tend(seconds, until=lambda: world.askers.exit_code is not None)
    world.tend(seconds, until=lambda: world.query(unended) == [(0,)])


def run(engine, faults, seed, hub, patience):
    from storm.world import World  # here, so that the process which only calls unshare is quick

    began = time.monotonic()
    with closing(World(engine, hub)) as world:
        done = inflict(world, faults, seed)
        settle(world, patience)
        logs, files = checker.read(world.query)
        finished = world.askers.exit_code == 0
    ledgers = (path.read_text().split("\n")[:-1] for path in Path().glob("*.ledger"))
    told = [json.loads(line) for ledger in ledgers for line in ledger]
    Path("evidence.pickle").write_bytes(pickle.dumps((logs, files, told)))

    problems = list(checker.problems(logs, files, told))
    problems += [f"See {log}" for log in Path().glob("*.log") if has_crashed(log.read_text())]
    problems += [] if finished else ["The askers did not finish"]
    events = [event for log in logs.values() for event in log]
    return {
        "faults": done,
        "seconds": round(time.monotonic() - began),
        "rooms": Counter(line["status"] for line in told if "status" in line),
        "events": len(events),
        "acknowledgements": len(told),
        "leases_lost": sum((event.body or {}).get("cause") == "lost" for event in events),
        "of_kinds": {kind: sum(event.kind == kind for event in events) for kind in COUNTED_KINDS},
        "problems": problems,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["sqlite", "postgres"])
    parser.add_argument("folder", type=Path, help="a new one, for ledgers and logs")
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hub", default="moothall", help="the module that serves")
    parser.add_argument("--patience", type=float, default=200, help="seconds for rooms to end")
    options = vars(parser.parse_args())
    folder = options.pop("folder")
    if not folder.exists():
        (folder / "disk").mkdir(parents=True)
        own_mounts = ["unshare", "--map-root-user", "--mount", sys.executable, "-m", "storm"]
        env = {**os.environ, "STORM": "inside", "PYTHONPATH": str(Path(__file__).parents[1])}
        os.execvpe("unshare", [*own_mounts, *sys.argv[1:]], env)
    if "STORM" not in os.environ:
        parser.error(f"{folder} exists already")
    os.chdir(folder)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "none", "disk"], check=True)
    report = run(**options)
    print(json.dumps(report, indent=2))
    sys.exit(bool(report["problems"]))


main()
