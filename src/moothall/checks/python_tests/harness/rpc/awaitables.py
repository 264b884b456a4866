"""Await an object that lives in the other process. Each process has its own event loop.

asyncio is slow to import, so it is imported only once something is awaited.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

POLL_SECONDS = 0.001
_ROUNDS_PER_POLL = 10
"""Rounds of the loop for each poll, so that a chain of ready callbacks is not slowed by polling."""


def running_loop() -> Any:
    """Return this thread's running event loop or None, without importing asyncio."""
    events = sys.modules.get("asyncio.events")
    return events._get_running_loop() if events else None


@cache
def _own_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()


async def wait_for(request: Callable[..., Any], awaitable: Any) -> Any:
    """Have the other process run this awaitable as a task, and return its result."""
    import asyncio

    task = request("start", awaitable)
    while not request("advance", task):
        try:
            # Not `sleep`, which tests often patch.
            woken = asyncio.get_running_loop().create_future()
            timer = woken.get_loop().call_later(POLL_SECONDS, _wake, woken)
            await woken
        except asyncio.CancelledError:
            timer.cancel()
            task.cancel()
    return task.result()


def _wake(future: Any) -> None:
    if not future.done():
        future.set_result(None)


def start(awaitable: Any) -> Any:
    """Schedule the awaitable as a task, which the other process then drives with `advance`."""

    async def run() -> Any:
        return await awaitable

    return (running_loop() or _own_loop()).create_task(run())


def advance(task: Any = None) -> bool:
    """Run what is ready, unless a loop further up the stack will. Return True once it is done."""
    if not running_loop() and not _own_loop().is_running():
        for _ in range(_ROUNDS_PER_POLL):
            _own_loop().call_soon(_own_loop().stop)
            _own_loop().run_forever()
    return task is not None and bool(task.done())


@contextmanager
def inside_loop() -> Iterator[None]:
    """Let a plain function create tasks and futures, as it could if a coroutine had called it."""
    import asyncio

    outer = running_loop()
    asyncio._set_running_loop(outer or _own_loop())
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)
