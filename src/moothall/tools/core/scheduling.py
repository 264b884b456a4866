"""Run the tool calls of one reply: at once where they are independent, and else in order."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

MAX_AT_ONCE = 16

Call = TypeVar("Call")
Result = TypeVar("Result")


async def run_calls(
    calls: Sequence[Call],
    run: Callable[[Call], Awaitable[Result]],
    runs_alone: Callable[[Call], bool],
) -> list[Result]:
    """Return the calls' results in their order. One that runs alone parts the rest into groups."""
    results: list[Result] = []
    group: list[Call] = []
    for call in calls:
        if runs_alone(call):
            results += await _run_at_once(group, run)
            results.append(await run(call))
            group = []
        else:
            group.append(call)
    return results + await _run_at_once(group, run)


async def _run_at_once(
    calls: Sequence[Call], run: Callable[[Call], Awaitable[Result]]
) -> list[Result]:
    """If a call raises, as one that asks a question does, first let the others finish.

    A use that was cancelled may have had its effect, and the asker would have to say whether.
    """
    slots = asyncio.Semaphore(MAX_AT_ONCE)

    async def run_in_slot(call: Call) -> Result:
        async with slots:
            return await run(call)

    results = []
    for result in await asyncio.gather(*map(run_in_slot, calls), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
