"""Have a model work a problem out as a script, which an author and its checker both do."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from moothall.models.prompt import Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.parsing.code.layout import fenced_code
from moothall.parsing.quantities import find_quantities
from moothall.runtime.prompts import passages
from moothall.runtime.work import HistorySummary, Work

_TRIES = 2
"""Each time that the work is offered."""
_TASK = "Solve the problem with a short Python script that prints the answer."
_EXAMPLE = (
    Passage(
        "A ferry takes 12 cars on each trip, and three times as many bicycles. A car pays 5 euros, "
        "and a bicycle 3 euros less. How much do 4 full trips bring in?"
    ),
    Passage(
        "```python\n"
        "cars = 12\n"
        "bicycles = 3 * cars\n"
        "car_fare = 5\n"
        "bicycle_fare = car_fare - 3\n"
        "income_per_trip = cars * car_fare + bicycles * bicycle_fare\n"
        "total_income = 4 * income_per_trip\n"
        "print(total_income)\n"
        "```",
        role="assistant",
    ),
)


class ScriptSolution(NamedTuple):
    script: str
    result: Decimal


async def solve_by_script(
    work: Work,
    model: ModelSpec,
    problem: str,
    run: Callable[[str], Awaitable[str | None]],
    *,
    vary: bool,
) -> ScriptSolution | None:
    """From the problem alone, with no draft in view. `run` gives a script's output, if it works."""
    instruction = work.draft.instruction if work.draft else work.instruction
    wanted = Passage(f"{problem}\n{instruction}".strip(), whole=True)
    materials = passages.input_materials(work, required=True)
    asked = (*_EXAMPLE, *materials, *_earlier_rooms(work), wanted)
    for number in range(1, len(work.brief.calls) + _TRIES + 1):
        prompt = Prompt(_TASK, asked, form="sums", vary=vary or number > 1)
        script = fenced_code(await work.meter.ask(model, prompt, f"draft script {number}"))
        # Unlike a writer's, a script's last number is its result, whatever came before.
        if printed := find_quantities(await run(script) or ""):
            result = printed[-1].amount.value
            return ScriptSolution(
                script, Decimal(f"{result:.15g}").normalize()
            )  # without a float's noise
    return None


def _earlier_rooms(work: Work) -> Iterator[Passage]:
    """The conversation that the goal follows up on. What came after may give the result away."""
    goals = (place for place, message in enumerate(work.history) if message.kind == "goal")
    earlier = work.history[: max(goals, default=0)]
    return passages.history_passages(replace(work, history=earlier, summary=HistorySummary()), "")
