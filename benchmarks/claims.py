"""What the gate and teams are worth, with a real model. docs/evaluation.md has the findings.

    python benchmarks/claims.py gate|tools|team|talk FILE [--skip N] [--cases N] [--model M]

FILE is MBPP for `gate`, GSM8K for `tools`, 2WikiMultiHopQA for `team`, and Internet of Agents' open
instructions for `talk`. Reports go to build/claims. A run that is stopped carries on.
"""

import argparse
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from moothall import Agent, Case, EvalReport, Team, evaluate, tools
from moothall.cli.findings import print_report
from moothall.evals.cases import read_cases
from moothall.reading.symbols import load_symbol
from moothall.teams.blueprint import Blueprint
from moothall.teams.catalogue import locate

OUT = Path("build/claims")
BATCHED = {"name": "local", "slots": 4}
"""Quicker where replies are long. `team` has long prompts, which one slot keeps in its cache."""

SetUps = Iterator[tuple[str, Team, list[Case]]]
"""The first is compared with each of the others."""


def template(name: str, model: object, **changes: object) -> Team:
    blueprint = Blueprint.read(name, None)
    return Team.of(Blueprint(blueprint.spec.changed(model=model, **changes)))


def gate(cases: list[Case], model: object) -> SetUps:
    """Both get the same first prompt, and so the same first draft."""
    yield "checked", template("code", model, attempts=6), cases
    yield "unchecked", template("code", model, checks=[]), cases


def tools_(cases: list[Case], model: object) -> SetUps:
    """The direct answer may reason for as long as it likes, and is by `ask`'s mathematician."""
    yield "agreed", template("maths", model), cases
    yield "computed", template("maths", model, checks=[]), cases
    mathematician = Blueprint.read("ask", None).spec.reserves["mathematician"]
    yield "direct", Team("direct", [mathematician], model=model, checks=[]), cases


def team(cases: list[Case], model: object) -> SetUps:
    """A hash of its title gives each paragraph, of all the cases, to one of two folders.

    Every set-up reads four passages on the question, and two on its first guess.
    """
    folders = [OUT / "paragraphs" / f"{cases[0].id}-{len(cases)}" / half for half in "ab"]
    for file in (file for case in cases for file in case.files):
        digest = hashlib.sha256(file.name.encode()).digest()
        (folder := folders[digest[0] % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{digest[1:4].hex()}.md").write_bytes(file.content)  # a short name to cite
    strategy = load_symbol("method.py:consult", locate("consult").parent)
    bare = [case.changed(files=(), instruction="") for case in cases]
    holdings = {"both": [folders[:1], folders[1:]], "alone": [folders[:1]], "all": [folders]}
    for name, own in holdings.items():
        members = [
            Agent(
                f"holder-{n}",
                strategy=strategy,
                tools=[tools.Knowledge(held, passages=4 // len(own))],
            )
            for n, held in enumerate(own, 1)
        ]
        yield name, template("consult", model, agents=members), bare


def talk(cases: list[Case], model: object) -> SetUps:
    yield "advise", template("advise", model), cases


CLAIMS: dict[str, Callable[[list[Case], object], SetUps]] = {
    claim.__name__.rstrip("_"): claim for claim in (gate, tools_, team, talk)
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("claim", choices=CLAIMS)
    parser.add_argument("file")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--model")
    given = parser.parse_args()
    cases = read_cases(given.file, {}, given.skip + given.cases)[given.skip :]
    OUT.mkdir(parents=True, exist_ok=True)
    model = given.model or ("local" if given.claim == "team" else BATCHED)
    first: EvalReport | None = None
    for name, own, its_cases in CLAIMS[given.claim](cases, model):
        report = evaluate(
            own, its_cases, on_trial=lambda t: print(t.grade[:2], end=" ", flush=True)
        )
        (OUT / f"{given.claim}-{name}.json").write_text(report.model_dump_json(indent=1), "utf-8")
        report = report.model_copy(update={"team": name})
        print(*report.problems, sep="\n")
        print_report(first.compared_with(report) if first else report)
        first = first or report


if __name__ == "__main__":
    main()
