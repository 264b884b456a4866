"""Measure where a turn's CPU goes, in one room in process. See docs/performance.md."""

import asyncio
import os
import signal
import tempfile
from collections import Counter
from pathlib import Path
from traceback import walk_stack
from types import FrameType

from contenders import Speakers

import moothall

TURNS = 10_000
ROOT = Path(moothall.__file__).parent


def place_of(frame: FrameType | None) -> tuple[str, ...]:
    """A library's time, and the kernel's, counts for the file of ours that called it."""
    files = (Path(each.f_code.co_filename) for each, _ in walk_stack(frame))
    return next((f.relative_to(ROOT).parts for f in files if f.is_relative_to(ROOT)), ("other",))


async def main() -> None:
    speakers = Speakers()
    samples = []
    team = speakers.team(speakers.agents, TURNS)
    await team.run("3")
    signal.signal(signal.SIGPROF, lambda _, frame: samples.append(place_of(frame)))
    signal.setitimer(signal.ITIMER_PROF, 0.004, 0.004)
    await team.run(str(TURNS))
    signal.setitimer(signal.ITIMER_PROF, 0)
    for package, count in Counter(place[0] for place in samples).most_common():
        files = Counter(place[-1] for place in samples if place[0] == package).most_common(4)
        largest = ", ".join(f"{file} {n / len(samples):.0%}" for file, n in files)
        print(f"{package:12} {count / len(samples):4.0%}  {largest}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=".") as folder:
        os.environ["MOOTHALL_HOME"] = folder
        asyncio.run(main())
