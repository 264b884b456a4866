"""Turn LLMBar's pairs into drafts for `moothall calibrate`. docs/checks.md has the findings.

    python benchmarks/judging.py PAIRS.jsonl [--every N] [--skip N] > drafts.jsonl
    moothall calibrate drafts.jsonl --check judge --model MODEL

Each row of PAIRS has an `input`, `output_1`, `output_2` and a `label` that names the better output.
The judge sees each output alone, as it does at the gate.
"""

import argparse
import json
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth pair")
    parser.add_argument("--skip", type=int, default=0, help="begin with this pair")
    arguments = parser.parse_args()

    pairs = list(enumerate(map(json.loads, arguments.pairs.read_bytes().splitlines())))
    for number, pair in pairs[arguments.skip :: arguments.every]:
        for side in (1, 2):
            draft = {
                "id": f"{number}-{side}",
                "goal": pair["input"],
                "draft": pair[f"output_{side}"],
                "label": "right" if pair["label"] == side else "wrong",
            }
            print(json.dumps(draft))


if __name__ == "__main__":
    main()
