"""Run the `robots` or the `cover-letter` template on inputs that are not its sample.

    python benchmarks/templates.py robots|cover-letter [--skip N] [--cases N] [--model M]

The simulator proves a delivered plan. A delivered letter is printed, for a reader to judge.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from ruamel.yaml import YAML

from moothall import Result, Team
from moothall.evals.statistics import share
from moothall.teams.catalogue import copy_template

APPLICATIONS = Path(__file__).with_name("applications.yaml")
COLOURS = ("green", "yellow", "black", "white", "orange", "purple")


def scenes() -> Iterator[dict[str, object]]:
    """Yield tables with two or three cubes, none on its target, of which one must change arms."""
    for seed in count():
        rng = random.Random(seed)
        panels = range(1, rng.choice((5, 6)) + 1)
        first_shared = rng.choice(panels[1:-2])
        left = {panel for panel in panels if panel <= first_shared + 1}
        right = {panel for panel in panels if panel >= first_shared}
        colours = rng.sample(COLOURS, rng.choice((2, 3)))
        starts, targets = (rng.sample(panels, len(colours)) for _ in range(2))
        ways = [{start, target} for start, target in zip(starts, targets, strict=True)]
        if all(len(way) == 2 for way in ways) and any(way - left and way - right for way in ways):
            places = zip(colours, starts, targets, strict=True)
            yield {
                "reach": {"left": sorted(left), "right": sorted(right)},
                "cubes": {colour: {"on": on, "target": target} for colour, on, target in places},
            }


def run_robots(scene: object, model: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        team_file = copy_template("robots", Path(folder, "robots"))
        team_file.with_name("scene.json").write_text(json.dumps(scene), "utf-8")
        return Team.load(team_file, model=model).run_sync()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("template", choices=("robots", "cover-letter"))
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--cases", type=int, default=8)
    parser.add_argument("--model", default="local")
    given = parser.parse_args()
    is_robots = given.template == "robots"
    cases = scenes() if is_robots else YAML().load(APPLICATIONS)
    delivered = []
    for case in islice(cases, given.skip, given.skip + given.cases):
        if is_robots:
            result = run_robots(case, given.model)
        else:
            result = Team.load("cover-letter", model=given.model).run_sync(inputs=dict(case))
        delivered.append(result.status == "delivered")
        print(f"\n{case!s:.200}\n{result.status}, {result.usage.tokens} tokens")
        print(result.answer if delivered[-1] else result.reason, flush=True)
    print(f"\nDelivered {sum(delivered)} of {len(delivered)}; {share([[d] for d in delivered])}")


if __name__ == "__main__":
    main()
