"""Replay recorded samples through `agreement`'s own rule and sandbox, without any model.

    python benchmarks/agreement.py code CANDIDATES.jsonl
    python benchmarks/agreement.py answers SOLUTIONS.jsonl

See docs/agreement.md for the data. One sample is the draft, and later ones stand for the solvers'.
There is no second draft.
"""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from moothall import checks
from moothall.checks.agreement.answers import ShortAnswers, read_answer
from moothall.checks.agreement.behaviour import Behaviour, Inputs, observe
from moothall.checks.agreement.inputs import inputs_in, variations_of
from moothall.checks.agreement.programs import VARIATIONS
from moothall.checks.agreement.solutions import Pool
from moothall.sandbox.isolation import choose_isolation

CHECK = checks.Agreement()
MODELS = ("175b_verification", "175b_finetuning", "6b_verification", "6b_finetuning")
Outcome = tuple[str, bool, bool]
"""A set-up's name, whether its draft is right, and whether that is agreed."""


@dataclass
class Recorded:
    """A method whose solutions are recorded samples."""

    samples: Sequence[Any]
    read: Callable[[Any], Awaitable[Any]]
    agree: Callable[[Any, Any], bool]

    async def solve(self, model: None, number: int) -> Any:
        return await self.read(self.samples[number - 1])

    async def passes(self, draft: Any) -> bool:
        samples = min(CHECK.samples, len(self.samples))
        tally = await Pool().decide(self, draft, [(None, "")], needs=CHECK.needs, samples=samples)
        return tally.supports(CHECK.needs)


async def code(problems: Iterable[dict]) -> AsyncIterator[Outcome]:
    isolation = choose_isolation("auto")

    async def run(inputs: Inputs, is_tested: bool, sample: dict) -> Behaviour | None:
        if is_tested and not sample["passes_example"]:
            return None
        files = {"solution.py": sample["code"].encode()}
        behaviour, _ = await observe(CHECK, files, inputs, isolation, is_script=False)
        return behaviour if inputs.are_alike(behaviour, behaviour) else None

    for problem in problems:
        name = problem["entry_point"]
        given = [problem["example_input"], *problem["inputs"][:8]]
        written = inputs_in("\n".join(f"{name}({each.strip()[1:-1]})" for each in given), [name])
        inputs = Inputs(written, variations_of(written, VARIATIONS))
        samples = problem["candidates"]
        tested = [place for place in range(8) if samples[place]["passes_example"]]
        for setup, places in (("No test", [0]), ("One test", tested[:1])):
            for place in places:
                read = partial(run, inputs, setup == "One test")
                draft = await read(samples[place])
                method = Recorded(samples[place + 1 :], read, inputs.are_alike)
                yield setup, samples[place]["right"], bool(draft) and await method.passes(draft)


async def answers(problems: Iterable[dict]) -> AsyncIterator[Outcome]:
    async def read(question: str, sample: dict) -> object:
        return read_answer(sample["solution"].replace("\nA: ", "\nThe answer is "), question)

    for problem in problems:
        first, *others = (problem[model] for model in MODELS)
        method = Recorded(
            others, partial(read, problem["question"]), ShortAnswers(None, None).agree
        )
        draft = await method.read(first)
        yield "Three other models", first["is_correct"], bool(draft) and await method.passes(draft)


async def main(kind: str, path: Path) -> None:
    problems = map(json.loads, path.read_text("utf-8").splitlines())
    counts = Counter([each async for each in {"code": code, "answers": answers}[kind](problems)])
    for setup in dict.fromkeys(name for name, _, _ in counts):
        for grade, is_right in (("right", True), ("wrong", False)):
            agreed = counts[setup, is_right, True]
            print(f"{setup}: {agreed} of {agreed + counts[setup, is_right, False]} {grade} agreed")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
