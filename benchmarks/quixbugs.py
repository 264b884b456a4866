"""Run the `fix` template on QuixBugs' Python programs. docs/fix.md has the findings.

    python benchmarks/quixbugs.py QUIXBUGS RESULTS.jsonl [--model M] [--attempts N] [--only NAME …]

QUIXBUGS is a checkout of github.com/jkoppel/QuixBugs. The author gets it without the corrected
programs. Each outcome is appended to RESULTS, and a program that is there already is not run again.

A delivered program is then compared with the corrected one, in the sandbox, on inputs that no test
has. `quixbugs_inputs.py` makes those.
"""

import argparse
import asyncio
import json
import shutil
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from ruamel.yaml import YAML

from moothall import Team
from moothall.protocol.work.workspace import PATCH_NAME
from moothall.sandbox.isolation import choose_isolation
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program
from moothall.teams.catalogue import copy_template
from moothall.workspace.listing import list_project
from moothall.workspace.repository import Repository

KEPT = ("python_programs", "python_testcases", "json_testcases")
COMPARISON = Path(__file__).with_name("quixbugs_inputs.py")


def programs(data):
    tests = (data / "python_testcases").glob("test_*.py")
    return sorted(test.stem.removeprefix("test_") for test in tests)


def build_workspace(data, folder):
    for name in KEPT:
        shutil.copytree(data / name, folder / name, copy_function=shutil.copyfile)
    shutil.copyfile(data / "conftest.py", folder / "conftest.py")
    return folder


def load_team(folder, model, attempts, test_seconds):
    """The template, with these attempts, and less patience for a program that loops for ever."""
    file = copy_template("fix", folder)
    team = YAML(typ="safe").load(file)
    limits = {"test_seconds": test_seconds}
    team["attempts"] = attempts
    team["agents"]["engineer"]["tools"][0]["workspace"]["limits"] = limits
    team["checks"][0]["command"]["limits"] = limits
    file.write_text(json.dumps(team))
    return Team.load(file, model=model)


def compare(data, workspace, name, patch):
    """Return on how many new inputs the patched program was tried, and on how many it differs."""
    with (
        Repository.of_folder(workspace, list_project(workspace)) as repository,
        repository.working_copy(patch) as copy,
    ):
        files = {path: (copy.path / path).read_bytes() for path in copy.paths()}
    for file in (data / "correct_python_programs").glob("*.py"):
        files[f"correct_python_programs/{file.name}"] = file.read_bytes()
    files[COMPARISON.name] = COMPARISON.read_bytes()
    program = Program(("python", COMPARISON.name, name), files, limits=Limits(seconds=120))
    ended = asyncio.run(run_program(program, choose_isolation("auto")))
    if ended.code:
        return {"error": ended.exceeded_limit or ended.output[-300:]}
    return json.loads(ended.output.splitlines()[-1])


def attempt(team, data, workspace, name):
    started = time.perf_counter()
    result = team.run_sync(
        f"Fix the bug in python_programs/{name}.py",
        inputs={"test": f"python -m pytest -q python_testcases/test_{name}.py"},
        workspace=workspace,
    )
    outcome = {
        "program": name,
        "status": result.status,
        "reason": result.reason,
        "drafts": result.attempts,
        "tokens": result.usage.tokens,
        "seconds": round(time.perf_counter() - started, 1),
        "room": result.room,
    }
    for file in result.artifacts:
        if file.name == PATCH_NAME:
            outcome["patch"] = file.content.decode(errors="replace")
            outcome["new_inputs"] = compare(data, workspace, name, file.content)
    return outcome


def agreement(outcome):
    if outcome["status"] != "delivered":
        return "not delivered"
    compared = outcome.get("new_inputs", {})
    if not compared.get("tried"):
        return "delivered, and not compared"
    return "delivered, and differs" if compared["differ"] else "delivered, and agrees"


def describe(outcome):
    return (
        f"{outcome['program']:28}{outcome['status']:11}{outcome['drafts']} drafts"
        f"{outcome['tokens']:8} tokens{outcome['seconds']:7.0f} s  {outcome.get('new_inputs', '')}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--attempts", type=int, default=4)
    parser.add_argument("--test-seconds", type=int, default=3, help="the limit for one test")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    chosen = parser.parse_args()
    if unknown := set(chosen.only or ()) - set(programs(chosen.data)):
        parser.error(f"there is no program {', '.join(unknown)}")

    setting = {"model": chosen.model, "attempts": chosen.attempts}
    chosen.results.touch()
    earlier = map(json.loads, chosen.results.read_text().splitlines())
    outcomes = {each["program"]: each for each in earlier if setting.items() <= each.items()}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        workspace = build_workspace(chosen.data, folder / "quixbugs")
        team = load_team(folder / "team", chosen.model, chosen.attempts, chosen.test_seconds)
        for name in chosen.only or programs(chosen.data):
            if name not in outcomes:
                outcomes[name] = setting | attempt(team, chosen.data, workspace, name)
                with chosen.results.open("a") as results:
                    print(json.dumps(outcomes[name]), file=results)
            print(describe(outcomes[name]), flush=True)

    for kind, count in sorted(Counter(map(agreement, outcomes.values())).items()):
        print(f"{kind}: {count} of {len(outcomes)}")
    for measure in ("tokens", "seconds"):
        values = [outcome[measure] for outcome in outcomes.values()]
        print(f"{measure}: median {statistics.median(values):.0f}, in all {sum(values):.0f}")


if __name__ == "__main__":
    main()
