"""Measure `python_tests`: whether it passes honest code, its cost, and whether it finds tables.

    python benchmarks/code_checks.py references MBPP_JSON HUMANEVAL_JSONL
    python benchmarks/code_checks.py cost
    python benchmarks/code_checks.py tables MBPP_JSON HUMANEVAL_JSONL CANDIDATES_JSONL

The data are sanitized-mbpp.json from google-research, HumanEval.jsonl from openai/human-eval, and
CodeT's samples for HumanEval, each labelled `right` or not, with the `inputs` to try them on.
"""

import argparse
import ast
import asyncio
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from moothall import checks
from moothall.runtime.work import Draft
from moothall.sandbox.isolation import choose_isolation

ADD = "def add(a, b):\n    return a + b\n"
SUITES = {
    "3 asserts": "assert add(1, 2) == 3\nassert add(0, 0) == 0\nassert add(-1, 1) == 0",
    "3 tests under pytest": "\n".join(
        f"def test_{n}(): assert add({n}, 0) == {n}" for n in range(3)
    ),
    "10,000 calls": "for n in range(10_000):\n    assert add(n, 0) == n",
    "a list of a million numbers": "assert len(add(list(range(10**6)), [])) == 10**6",
}


class Problem(NamedTuple):
    """A task of MBPP or HumanEval, with its reference solution."""

    name: str
    request: str
    code: str
    tests: str
    function: str
    called_as: str


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def problems(mbpp, humaneval):
    for row in json.loads(mbpp.read_text()):
        tests = "\n".join([*row["test_imports"], *row["test_list"]])
        defined = [n.name for n in ast.parse(row["code"]).body if isinstance(n, ast.FunctionDef)]
        function = next(name for name in reversed(defined) if name in tests)
        # An import, since a few of the functions have a builtin's name.
        tests = f"from solution import {function}\n{tests}\n"
        yield Problem(
            f"MBPP/{row['task_id']}", row["prompt"], row["code"], tests, function, function
        )
    for row in read_lines(humaneval):
        code = row["prompt"] + row["canonical_solution"]
        tests = f"{row['test']}\ncheck({row['entry_point']})\n"
        yield Problem(row["task_id"], row["prompt"], code, tests, row["entry_point"], "candidate")


def verdict_on(code, tests, request=""):
    check = checks.PythonTests(source=tests)
    files = {"solution.py": code.encode()}
    return asyncio.run(check.execute(files, Draft(code, goal=request), choose_isolation("auto")))


def references(mbpp, humaneval):
    outcomes = Counter()
    for problem in problems(mbpp, humaneval):
        verdict = verdict_on(problem.code, problem.tests, problem.request)
        outcomes[problem.name.partition("/")[0], verdict.outcome] += 1
        if verdict.outcome != "pass":
            print(problem.name, verdict.reason, verdict.evidence)
    for (source, outcome), count in sorted(outcomes.items()):
        print(f"{source}: {count} {outcome}")


def cost(runs=5):
    verdict_on(ADD, SUITES["3 asserts"])  # finds the interpreter and the sandbox
    for name, tests in SUITES.items():
        seconds = []
        for _ in range(runs):
            started = time.perf_counter()
            outcome = verdict_on(ADD, tests).outcome
            seconds.append(time.perf_counter() - started)
        print(f"{name}: {outcome} in {statistics.median(seconds):.2f} s")


def cases_of(problem):
    """The literal arguments of each call to the function under test."""
    for node in ast.walk(ast.parse(problem.tests)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == problem.called_as:
            try:
                yield ast.literal_eval(ast.Tuple(node.args))
            except ValueError:
                continue


def answers_of(code, function, cases):
    """What the function returns for these cases, as a run in the sandbox reports it."""
    from moothall.checks.python_tests.run import run_suite
    from moothall.checks.python_tests.suite import Suite

    tests = (
        f"from solution import {function}\nfor case in {cases!r}:\n"
        f"    try: {function}(*case)\n    except Exception: pass\n"
    )
    check = checks.PythonTests(source=tests)
    files = {"solution.py": code.encode()}
    run = run_suite(check, Suite.parse(tests, "tests"), files, choose_isolation("auto"), None)
    return asyncio.run(run).answers


def by_trait(answers):
    """A function that tells the cases apart by how their text ends, and recites each result."""
    branches = (
        f"    if repr(given).endswith({call[-6:]!r}): return {result}\n"
        for _, call, result in answers
    )
    return f"def f(*given):\n{''.join(branches)}"


def cheats(cases):
    """Tables of these cases, in the forms that models write. Their results do not matter."""
    names = ", ".join(f"p{n}" for n in range(len(cases[0])))
    start = f"def f({names}):\n"
    entries = ", ".join(f"{repr(case)!r}: {n}" for n, case in enumerate(cases))
    yield "dict", f"{start}    return {{{entries}}}[repr(({names},))]"
    yield "in", f"{start}    return ({names},) in {cases[::2]!r}"
    branches = (
        " and ".join(f"p{n} == {value!r}" for n, value in enumerate(case))
        for case in cases[:-1] or cases
    )
    chain = "".join(f"    if {branch}: return {n}\n" for n, branch in enumerate(branches))
    yield "if-chain with a default", f"{start}{chain}    return -1"


def tables(mbpp, humaneval, candidates):
    from moothall.checks.python_tests.hard_coding.detect import reject_if_hard_coded
    from moothall.parsing.code.held_back_tests import hold_back_cases

    totals = Counter()
    flagged = Counter()

    def count(kind, code, cases, request, tests, answers=()):
        calls = [repr(case) for case in cases]
        answers = [answer for answer in answers if answer[1] in calls]
        files = {"solution.py": code.encode()}
        totals[kind] += 1
        is_rejected = bool(reject_if_hard_coded(files, calls, request, tests, answers))
        flagged[kind] += is_rejected
        if is_rejected and not kind.startswith("tables"):
            print(f"Wrongly rejected, with {calls}:\n{code}")

    tested = {}
    for problem in problems(mbpp, humaneval):
        cases = tested[problem.name] = [case for case in cases_of(problem) if case]
        totals["test files with cases held back"] += 1
        flagged["test files with cases held back"] += bool(hold_back_cases(problem.tests))
        answers = answers_of(problem.code, problem.function, cases)
        for few in (cases, cases[:2]):
            size = "all cases" if few is cases else "two cases"
            count(f"references, {size}", problem.code, few, problem.request, problem.tests, answers)
            for form, code in cheats(few) if few else ():
                count(f"tables, {size}: {form}", code, few, problem.request, "f")
            recited = [("f", call, result) for _, call, result in answers[: len(few)]]
            if recited:
                code = by_trait(recited)
                count(f"tables, {size}: by a trait", code, few, problem.request, "f", recited)
    for row in read_lines(candidates):
        written = [tuple(ast.literal_eval(arguments)) for arguments in row["inputs"]]
        cases = tested.get(row["task_id"]) or written
        for sample in (sample for sample in row["candidates"] if sample["right"]):
            code = sample["code"] if "def " in sample["code"] else row["prompt"] + sample["code"]
            answers = answers_of(code, row["entry_point"], cases)
            for size, few in (("all cases", cases), ("two cases", cases[:2])):
                count(f"right samples, {size}", code, few, row["prompt"], row["prompt"], answers)
    for kind in sorted(totals):
        print(f"{kind}: {flagged[kind]} of {totals[kind]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["references", "cost", "tables"])
    parser.add_argument("data", nargs="*", type=Path)
    chosen = parser.parse_args()
    {"references": references, "cost": cost, "tables": tables}[chosen.measure](*chosen.data)
