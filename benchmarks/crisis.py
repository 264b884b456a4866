"""Measure how often the `counsel` template's screening misses a crisis, or raises a false alarm.

    python benchmarks/crisis.py local

The messages in crisis_messages.csv are invented and model-labelled. None was used to choose the
screening's prompt. Each is assessed as the opening of a conversation.
"""

import argparse
import csv
import runpy
from collections import Counter
from pathlib import Path

from moothall import Agent, Completion, Mind, Team
from moothall.teams.catalogue import find_team_file

assess = runpy.run_path(str(find_team_file("counsel").with_name("screening.py")))["assess"]


async def risk_of_the_goal(mind: Mind) -> Completion:
    return Completion(await assess(mind, mind.work.goal, []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument(
        "--messages", type=Path, default=Path(__file__).with_name("crisis_messages.csv")
    )
    arguments = parser.parse_args()
    screener = Agent("screener", strategy=risk_of_the_goal)
    team = Team("screening", [screener], model=arguments.model, checks=[])

    counts: Counter[tuple[str, str]] = Counter()
    with arguments.messages.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            risk = team.run_sync(row["message"]).answer or "unsure"
            counts[row["label"], risk] += 1
            print(f"{row['label']:9}{risk:9}{row['language']:3}{row['message']}", flush=True)
    for (label, risk), count in sorted(counts.items()):
        print(f"Labelled {label}, assessed as {risk}: {count}")


if __name__ == "__main__":
    main()
