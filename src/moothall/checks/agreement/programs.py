"""Write and compare solutions that are programs, by how they behave on the same inputs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from moothall.checks.agreement.behaviour import Behaviour, Inputs, observe
from moothall.checks.agreement.disputes import describe, obeys
from moothall.checks.agreement.inputs import inputs_in, variations_of
from moothall.checks.agreement.interface import Interface
from moothall.checks.agreement.observer import MAIN_FILE, Outcome
from moothall.checks.agreement.solutions import Pool, ask_to_solve, without_members_files
from moothall.checks.python_tests import PythonTests
from moothall.checks.sandboxed import SandboxedCheck
from moothall.models.prompt import Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.parsing.code.layout import fenced_code, main_code
from moothall.runtime.prompts.solve_by_script import problem_passages
from moothall.runtime.work import Draft, Work
from moothall.threads import run_in_thread

MAX_WRITTEN = 30
VARIATIONS = 100
_TRIES_FOR_INPUTS = 2
_ERROR_NAME = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")

_SOLVE = "Reply with one block of Python that solves the task, without tests or examples."
_TESTER = (
    "You write inputs with which to test the code for a request, and never that code. Give eight, "
    "from usual ones to edge cases, as one block of Python. Each is one line that ends in a call, "
    "with small literal arguments and no expected result. Give an invalid one only where the "
    "request says what it must do."
)
_WRITE_INPUTS = "Someone else has written that. Write only the inputs, as calls of:"
_EXAMPLE = (
    Passage(f"Write a function to pad a word.\n\n{_WRITE_INPUTS}\ndef pad(word, width): ..."),
    Passage(
        "```python\npad('ab', 5)\npad('moon', 4)\npad('', 2)\npad('Two words', 12)\npad('x', 1)\n"
        "pad('longer', 3)\npad('7', 10)\npad('é', 0)\n```",
        role="assistant",
    ),
)
_FOR_CLASSES = "For a class, make an object and use it in one line: `a = A(); a.put(1); a.get()`."
_FOR_SCRIPTS = "def run(stdin): ...  # runs the script. If that reads nothing, give only run()"


@dataclass
class Comparison:
    """What is kept from one draft of a program to the next."""

    inputs: Inputs | None = None
    pool: Pool[Behaviour] = field(default_factory=Pool)
    settled: dict[str, Outcome] = field(default_factory=dict)
    """What the asker has said that some inputs must give."""

    def settle(self, call: str, wanted: Outcome) -> None:
        """Note the asker's word on an input, and drop the solutions that go against it."""
        self.settled[call] = wanted
        self.pool.solutions = [s for s in self.pool.solutions if obeys(s.value, call, wanted)]

    def find_disobedience(self, behaviour: Behaviour) -> str | None:
        """Return what the asker has said that this program goes against."""
        for call, wanted in self.settled.items():
            if not obeys(behaviour, call, wanted):
                return f"The asker says that {describe(call, wanted)}. Your code does not."
        return None


@dataclass(frozen=True)
class Programs:
    """Solutions in Python, with the draft's interface."""

    check: SandboxedCheck
    work: Work
    draft: Draft
    interface: Interface
    inputs: Inputs
    tests: PythonTests | None
    """Those that a solution must pass to count."""
    kept: Comparison

    async def solve(self, model: ModelSpec, number: int) -> Behaviour | None:
        if self.interface.is_script:
            reply = await ask_to_solve(self.work, model, number, _SOLVE, form="script")
        else:
            instruction = f"{_SOLVE} Define:\n{self.interface.signatures}"
            reply = await ask_to_solve(self.work, model, number, instruction, form="python")
        files = {MAIN_FILE: main_code(reply, self.draft.goal).encode()}
        if self.tests:
            verdict = await self.tests.execute(
                files, self.draft, self.work.context.resources.isolation
            )
            if verdict.outcome != "pass":
                return None
        behaviour, _ = await self.observe(files)
        is_of_use = self.agree(behaviour, behaviour) and not self.kept.find_disobedience(behaviour)
        return behaviour if is_of_use else None

    def agree(self, one: Behaviour, other: Behaviour) -> bool:
        return self.inputs.are_alike(one, other)

    async def observe(self, files: Mapping[str, bytes]) -> tuple[Behaviour, str]:
        isolation = self.work.context.resources.isolation
        is_script = self.interface.is_script
        return await observe(self.check, files, self.inputs, isolation, is_script=is_script)


async def write_inputs(
    work: Work, model: ModelSpec, interface: Interface, known: str
) -> Inputs | None:
    """Return the inputs in the `known` text, the model's own and variations, or None if none."""
    assert work.draft is not None
    how = _FOR_SCRIPTS if interface.is_script else interface.signatures
    request = "\n".join([_WRITE_INPUTS, how, *([_FOR_CLASSES] if interface.classes else [])])
    passages = problem_passages(without_members_files(work), work.draft.question)
    prompt = Prompt(_TESTER, (*_EXAMPLE, *passages)).with_question(request)
    find = partial(inputs_in, names=interface.names or ("run",), classes=interface.classes)
    own: list[str] = []
    for number in range(1, _TRIES_FOR_INPUTS + 1):
        attempt = replace(prompt, form="calls", vary=number > 1)
        reply = await work.context.models.ask(model, attempt, f"inputs {number}")
        if own := find(fenced_code(reply)):
            break
    written = list(dict.fromkeys([*find(known)[: MAX_WRITTEN // 2], *own]))[:MAX_WRITTEN]
    varied = await run_in_thread(variations_of, written, VARIATIONS)
    return Inputs(written, varied, _ERROR_NAME.findall(known)) if written else None
