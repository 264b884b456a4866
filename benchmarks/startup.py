"""Measure the CPU of `moothall --help`, beside importing pydantic-ai and building a client."""

import os
import resource
import statistics
import subprocess
import sys
from pathlib import Path

ROUNDS = 10
COMMANDS = {
    "moothall --help": [Path(sys.executable).with_name("moothall"), "--help"],
    "pydantic-ai and a client": [
        sys.executable,
        "-c",
        "import pydantic_ai.models as m; m.infer_model('openai:gpt-6-luna')",
    ],
}


def cpu_seconds(command: list) -> float:
    environment = {**os.environ, "OPENAI_API_KEY": "unused", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, env=environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    rounds = [[cpu_seconds(command) for command in COMMANDS.values()] for _ in range(ROUNDS)]
    ours, peers = medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for name, seconds in zip(COMMANDS, medians, strict=True):
        print(f"{name:26} {seconds * 1000:5.0f} ms")
    print(f"{'ratio':26} {ours / peers:5.2f}")


if __name__ == "__main__":
    main()
