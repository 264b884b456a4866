"""Certify the `maths` template with a real model, and check its bound on other cases.

    python benchmarks/certified_template.py GSM8K.jsonl [--cases N] [--unseen N] [--max-wrong X]

The team is that of `claims.py tools`, so that run's recorded calls are replayed.
"""

import argparse

from claims import CLAIMS, template

from moothall import certify, evaluate
from moothall.cli.display.reports import print_report
from moothall.evals.cases.case import load_cases


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("file")
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--unseen", type=int, default=40)
    parser.add_argument("--max-wrong", type=float, default=0.2)
    parser.add_argument("--model")
    given = parser.parse_args()
    *_, settings = CLAIMS["tools"]
    team = template("maths", given.model or {"name": "local", **settings})
    cases = load_cases(given.file, {}, given.cases + given.unseen)
    certification = certify(team, cases[: given.cases], max_wrong=given.max_wrong)
    print(certification.model_dump_json(indent=1))
    if certification.certified:
        print_report(evaluate(team, cases[given.cases :]))


if __name__ == "__main__":
    main()
