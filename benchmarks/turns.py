"""Measure what a turn costs in Moothall and in its peers. docs/performance.md gives the method."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

# Rooms, turns in each, and who runs. The first is the one that the others are held against.
CASES = {
    "in_process": (1, 1000, ["langgraph", "moothall_in_process", "bare_commit"]),
    "one_room": (1, 1000, ["ag2", "moothall_over_websocket"]),
    "many_rooms": (200, 25, ["ag2", "moothall_over_websocket"]),
    "long_room": (1, 5000, ["moothall_in_process"]),
}


def measure(name: str, rooms: int, turns: int, disk: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        script = Path(__file__).with_name("contenders.py")
        command = [sys.executable, script, name, str(rooms), str(turns), folder]
        return json.loads(subprocess.check_output(command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--disk", type=Path, default=Path(), help="a folder on a real disk")
    options = parser.parse_args()
    for case in options.cases:
        rooms, turns, names = CASES[case]
        rounds = [
            {name: measure(name, rooms, turns, options.disk.resolve()) for name in names}
            for _ in range(options.rounds)
        ]
        print(f"{case}: {rooms} x {turns} turns, medians of {options.rounds} interleaved rounds")
        for name in names:
            figures = {key: median(each[name][key] for each in rounds) for key in rounds[0][name]}
            ratios = [each[name]["cpu_us"] / each[names[0]]["cpu_us"] for each in rounds]
            shown = "  ".join(f"{key} {value:.4g}" for key, value in figures.items())
            spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"  {name:25} ratio {spread}  {shown}", flush=True)


if __name__ == "__main__":
    main()
