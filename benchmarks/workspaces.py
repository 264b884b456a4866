"""Measure how long a room with a large workspace takes to start, and what a further attempt costs.

The peer is git alone doing the least that such a room needs: it stores the folder, and checks out
one copy. Usage: python benchmarks/workspaces.py [ROUNDS]
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILE_BYTES = 10_000
ATTEMPTS = 6
CASES = [(200, 1), (20_000, 1), (20_000, 1000)]
"""The files in the workspace, and the files that each attempt changes."""

TEAM = f"""
agents:
  author:
    python: author.py:author
checks:
  - command: test -e done
attempts: {ATTEMPTS}
"""
AUTHOR = f"""
import os, time

def author(work):
    with open("times", "a") as times:
        print(time.time(), file=times)
    for number in range(int(os.environ["CHANGED"])):
        with (work.workspace / f"{{number // 50}}/{{number}}.txt").open("a") as file:
            print(work.attempt, file=file)
    if work.attempt == {ATTEMPTS}:
        (work.workspace / "done").touch()
    return "Changed."
"""


def fill(folder: Path, count: int) -> None:
    chance = random.Random(count)
    for number in range(count):
        path = folder / f"{number // 50}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.randbytes(FILE_BYTES // 2).hex("\n", 40)[:FILE_BYTES])


def run_room(workspace: Path, changed: int) -> tuple[float, float]:
    """Return the seconds from the command's start to its author's, and those of a later attempt."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "team.yaml").write_text(TEAM)
        Path(folder, "author.py").write_text(AUTHOR)
        settings = {"MOOTHALL_HOME": f"{folder}/home", "MOOTHALL_EMBEDDINGS": "none"}
        command = ["-m", "moothall", "run", "team.yaml", "Go", "--workspace", workspace, "--json"]
        os.sync()
        started = time.time()
        ended = subprocess.run(
            [sys.executable, *command],
            cwd=folder,
            env=os.environ | settings | {"CHANGED": str(changed)},
            capture_output=True,
            check=True,
        )
        assert json.loads(ended.stdout)["attempts"] == ATTEMPTS
        times = [float(line) for line in Path(folder, "times").read_text().split()]
    # The first attempt is left out, since its check also runs on the starting tree.
    return times[0] - started, (times[-1] - times[1]) / (ATTEMPTS - 2)


def run_git(workspace: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "-q", "--bare", f"{folder}/git"], check=True)
        git = ["git", f"--git-dir={folder}/git", f"--work-tree={workspace}"]
        os.sync()
        started = time.time()
        subprocess.run([*git, "add", "--all"], check=True)
        subprocess.run([*git, "checkout-index", "--all", f"--prefix={folder}/copy/"], check=True)
        return time.time() - started


def main(rounds: int) -> None:
    print("files   changed   start (range)        git alone   a further attempt")
    for count, changed in CASES:
        with tempfile.TemporaryDirectory() as folder:
            workspace = Path(folder)
            fill(workspace, count)
            measured = [(*run_room(workspace, changed), run_git(workspace)) for _ in range(rounds)]
        starts, attempts, peers = zip(*measured, strict=True)
        print(
            f"{count:<7} {changed:<9} {statistics.median(starts):.1f} s "
            f"({min(starts):.1f} to {max(starts):.1f})   {statistics.median(peers):5.1f} s"
            f"     {statistics.median(attempts):.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
