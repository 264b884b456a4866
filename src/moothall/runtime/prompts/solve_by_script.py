"""Have a model solve a numeric problem by writing a script, for an author or a checker."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from moothall.models.prompt import Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.parsing.code.layout import fenced_code
from moothall.parsing.quantities import find_quantities
from moothall.runtime.prompts.passages import (
    count_earlier_messages,
    history_passages,
    input_materials,
)
from moothall.runtime.resources import HistorySummary
from moothall.runtime.work import Work, with_context

_TRIES_PER_DELIVERY = 2
_SYSTEM_PROMPT = "Solve the problem with a short Python script that prints the answer."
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
    """A script, and the number that it printed."""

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
    """Return the first script that prints a number. The model sees the problem, and no draft.

    `run` returns a script's output, or None if the script fails.
    """
    passages = (*_EXAMPLE, *problem_passages(work, problem))
    # Calls that were recorded before this delivery are replayed first, so they count as no try.
    tries = len(work.context.brief.calls) + _TRIES_PER_DELIVERY
    for number in range(1, tries + 1):
        prompt = Prompt(_SYSTEM_PROMPT, passages, form="sums", vary=vary or number > 1)
        script = fenced_code(await work.context.models.ask(model, prompt, f"draft script {number}"))
        printed = find_quantities(await run(script) or "")
        if printed:
            # Unlike a writer's, a script's last number is its result, whatever came before.
            result = printed[-1].amount.value
            without_float_noise = Decimal(f"{result:.15g}").normalize()
            return ScriptSolution(script, without_float_noise)
    return None


def problem_passages(work: Work, problem: str) -> tuple[Passage, ...]:
    """Return the problem with its inputs, for a model that is to solve it without a draft."""
    instruction = work.draft.instruction if work.draft else work.instruction
    request = Passage(f"{problem}\n{instruction}".strip(), whole=True)
    return (*input_materials(work, required=True), *_earlier_rooms(work), request)


def _earlier_rooms(work: Work) -> Iterator[Passage]:
    """Yield the conversation before the goal. What came after it may give the result away."""
    earlier = replace(work, history=work.history[: count_earlier_messages(work)])
    return history_passages(with_context(earlier, summary=HistorySummary()), "")
