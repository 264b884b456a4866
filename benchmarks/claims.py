"""Measure what the gate and teams are worth, with a real model. See docs/evaluation.md.

    python benchmarks/claims.py gate|tools|team|talk|think FILE [--skip N] [--cases N] [--model M]

FILE is MBPP for `gate`, GSM8K for `tools` and `think`, 2WikiMultiHopQA or MuSiQue for `team`, and
Internet of Agents' open instructions for `talk`. Reports go to build/claims. A run that is stopped
carries on. `--only` runs the set-ups that it names, and reads the others' last reports.
"""

import argparse
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from moothall import Agent, Case, EvalReport, Team, evaluate, tools
from moothall.cli.display.reports import print_report
from moothall.evals.cases.case import load_cases
from moothall.evals.reports import Trial
from moothall.evals.statistics import difference
from moothall.protocol.values import as_list
from moothall.teams.spec.loaded import LoadedTeam

OUT = Path("build/claims")
UNHURRIED = {"seconds": 86_400}
"""Rooms queue for the model, and a slow machine must not turn their answers into withheld ones."""

IN_WORDS = """You are a mathematician. Work in short steps, and end with the result. For example:

A ferry takes 12 cars on each trip, and three times as many bicycles. A car pays 5 euros, and a \
bicycle 3 euros less. How much do 4 full trips bring in?

There are 3 * 12 = 36 bicycles, and each pays 5 - 3 = 2 euros.
One trip brings in 12 * 5 + 36 * 2 = 132 euros.
Four trips bring in 4 * 132 = 528 euros.
The answer is 528."""

CONFERRING = {
    "open": {"agent": "chair", "next": "offer", "instruction": "Ask who will do which part."},
    "offer": {"agent": "planner", "next": "reply", "instruction": "Say which part you will do."},
    "reply": {"agent": "sceptic", "next": "work", "instruction": "Say which part you will do."},
    "work": {"parallel": ["plan", "doubt"], "on_pass": "join"},
    "plan": {"agent": "planner"},
    "doubt": {"agent": "sceptic"},
    "join": {"agent": "chair", "on_pass": "done", "instruction": "Put the answer together."},
}

SetUps = Iterator[tuple[str, Team, list[Case]]]
"""Named teams, each with its cases. The first is compared with each of the others."""


def template(name: str, model: object, **changes: object) -> Team:
    """Return a template on this model, with these options changed."""
    spec = Team.load(name).loaded.spec.replace(model=model, budget=UNHURRIED, **changes)
    return Team.from_loaded(LoadedTeam(spec))


def alone(agent: Agent, model: object) -> Team:
    return Team(agent.name, [agent], model=model, checks=[], budget=UNHURRIED)


def gate(cases: list[Case], model: object) -> SetUps:
    """Both get the same first prompt, and so the same first draft."""
    yield "checked", template("code", model), cases
    yield "unchecked", template("code", model, checks=[]), cases


def tools_(cases: list[Case], model: object) -> SetUps:
    """Both get the same first script."""
    yield "agreed", template("maths", model), cases
    yield "computed", template("maths", model, checks=[]), cases


def team(cases: list[Case], model: object) -> SetUps:
    """A hash of its title gives each paragraph, of all the cases, to one of two folders."""
    place = OUT / "paragraphs" / f"{cases[0].id}-{len(cases)}"
    *halves, whole = (place / name for name in ("a", "b", "whole"))
    for file in (file for case in cases for file in case.files):
        half = halves[hashlib.sha256(file.name.encode()).digest()[0] % 2]
        for folder in (half, whole):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / file.name).write_bytes(file.content)
    member, _ = Team.load("consult").loaded.spec.agents.values()
    bare = [case.replace(files=()) for case in cases]
    holdings = {"both": halves, "alone": halves[:1], "all": [whole]}
    for name, setup in holdings.items():
        members = [
            Agent(
                handle,
                description="Holds documents",
                instructions=member.instructions,
                tools=[tools.Knowledge(held, passages=3)],
            )
            for handle, held in zip(("north", "south"), setup, strict=False)
        ]
        yield name, template("consult", model, agents=members), bare


def is_guessable(trial: Trial) -> bool:
    """Return whether the answer is yes, no, or one of the question's own options."""
    answers = [str(answer).casefold() for answer in as_list(trial.expected)]
    return any(answer in ("yes", "no") or answer in trial.goal.casefold() for answer in answers)


def compare_by_guessability(first: EvalReport, other: EvalReport) -> None:
    for title, kind in (("A guess can answer", True), ("No guess can answer", False)):
        ours, theirs = (
            {
                trial.id: trial.grade == "right"
                for trial in report.trials
                if is_guessable(trial) == kind
            }
            for report in (first, other)
        )
        if gains := [ours[case] - theirs[case] for case in ours]:
            counts = f"{sum(ours.values())} and {sum(theirs.values())} of {len(gains)} right"
            print(f"{title}: {counts}; difference {difference(gains)}")


def talk(cases: list[Case], model: object) -> SetUps:
    """Left to itself, a small model gives out the tasks at once. These steps make all confer."""
    yield "conferring", template("advise", model, flow="graph", steps=CONFERRING), cases


def think(cases: list[Case], model: object) -> SetUps:
    named = model if isinstance(model, dict) else {"name": model}
    mathematician = Agent("mathematician", instructions=IN_WORDS)
    for name, thinks in (("thinking", True), ("direct", False)):
        yield name, alone(mathematician, {**named, "settings": {"thinking": thinks}}), cases


CLAIMS: dict[str, tuple[Callable[[list[Case], object], SetUps], int, dict[str, int]]] = {
    "gate": (gate, 100, {"context": 2048, "slots": 16}),
    "tools": (tools_, 100, {"context": 2048, "slots": 16}),
    "team": (team, 60, {"slots": 4}),
    "talk": (talk, 4, {"slots": 4}),
    "think": (think, 16, {"slots": 16}),
}
"""Each claim's set-ups, number of cases and local model settings. Slots speed up long replies."""


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("claim", choices=CLAIMS)
    parser.add_argument("file")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--cases", type=int)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", metavar="SETUP")
    given = parser.parse_args()
    claim, usual, settings = CLAIMS[given.claim]
    cases = load_cases(given.file, {}, given.skip + (given.cases or usual))[given.skip :]
    OUT.mkdir(parents=True, exist_ok=True)
    model = given.model or {"name": "local", **settings}
    first: EvalReport | None = None
    for name, setup, its_cases in claim(cases, model):
        saved = OUT / f"{given.claim}-{cases[0].id}-{len(cases)}-{name}.json"
        if not given.only or name in given.only:
            report = evaluate(
                setup, its_cases, on_trial=lambda t: print(t.grade[:2], end=" ", flush=True)
            )
            saved.write_text(report.model_dump_json(indent=1), "utf-8")
        elif saved.exists():
            report = EvalReport.model_validate_json(saved.read_bytes())
        else:
            continue
        report = report.model_copy(update={"team": name})
        print(*report.problems, sep="\n")
        print_report(first.compared_with(report) if first else report)
        if first and claim is team:
            compare_by_guessability(first, report)
        first = first or report


if __name__ == "__main__":
    main()
