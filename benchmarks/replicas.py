"""Measure how turns scale with replicas on PostgreSQL. docs/performance.md gives the method."""

import argparse
import asyncio
import os
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from contenders import Speakers, linked
from meters import cpu_of, free_port, running
from support.postgres import Cluster

ROOMS = 200
TURNS = 25
COUNTS = (1, 2, 4)
HANDLES = ("a0", "a1", "a2", "a3")
"""One agent for each of the most replicas, so that no replica is spared its part as a gateway."""


async def measure(count: int, share: float | None, cluster: Cluster) -> dict[str, float]:
    os.environ["MOOTHALL_DB"] = cluster.new_database()
    ports = [free_port() for _ in range(count)]
    with ExitStack() as stack:
        hubs = [
            stack.enter_context(running("-m", "moothall", "serve", "--port", port, until="Serving"))
            for port in ports
        ]
        pids = [hub.pid for hub in hubs]
        async with linked(Speakers(HANDLES), ports, ROOMS, askers=len(HANDLES)) as chat:
            await chat("warm", ROOMS // 10, 8)
            if share:
                cap = Path(__file__).with_name("cpu_cap.py")
                stack.enter_context(running(cap, share, *pids, until="Capped"))

            def read_meters() -> tuple[float, float, float]:
                return sum(map(cpu_of, pids)), cpu_of(cluster.process.pid), time.perf_counter()

            before = read_meters()
            await chat("measured", ROOMS, TURNS)
            of_hubs, of_database, seconds = (
                (end - start) / (ROOMS * TURNS)
                for start, end in zip(before, read_meters(), strict=True)
            )
    return {"hubs_us": of_hubs * 1e6, "postgres_us": of_database * 1e6, "per_second": 1 / seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, help="cap each replica at this share of a core")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--disk", type=Path, default=Path(), help="a folder on a real disk")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.disk.resolve()) as folder:
        os.environ["MOOTHALL_HOME"] = folder
        with closing(Cluster(Path(folder, "postgres"))) as cluster:
            rounds = [
                {count: asyncio.run(measure(count, options.share, cluster)) for count in COUNTS}
                for _ in range(options.rounds)
            ]
    print(f"{ROOMS} x {TURNS} turns, share {options.share}, medians of {options.rounds} rounds")
    for count in COUNTS:
        shown = []
        for key in rounds[0][count]:
            ratios = [each[count][key] / each[1][key] for each in rounds]
            spread = f"{median(ratios):.2f}, {min(ratios):.2f} to {max(ratios):.2f}"
            shown.append(f"{key} {median(each[count][key] for each in rounds):.0f} ({spread})")
        print(f"  {count} replicas: ", "  ".join(shown))


if __name__ == "__main__":
    main()
