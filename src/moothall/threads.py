"""Run code beside the event loop, across loops, and past a cancellation."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class _Place:
    places: asyncio.Semaphore | None
    threads: list[Future[Any]] = field(default_factory=list)

    def leave(self, *_: object) -> None:
        if self.places:
            self.places.release()
        self.places = None


_place: contextvars.ContextVar[_Place] = contextvars.ContextVar("place")


async def run_in_thread(function: Callable[..., T], *arguments: object) -> T:
    """Like `asyncio.to_thread`, but a call that was cancelled does not keep the process alive."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()
    if place := _place.get(None):
        place.threads.append(outcome)

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except (SystemExit, StopIteration) as error:  # neither can travel through a future
            outcome.set_exception(RuntimeError(f"it raised {error!r}"))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def call_user_function(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a user's function, sync or async. Whatever it raises itself is an ordinary error."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        result = await run_in_thread(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except (SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError(f"it raised {error!r}") from error


@asynccontextmanager
async def hold_slot(places: asyncio.Semaphore) -> AsyncIterator[None]:
    """Hold a place until the block's threads have ended too, since cancelling cannot stop them."""
    await places.acquire()
    token = _place.set(place := _Place(places))
    try:
        yield
    finally:
        _place.reset(token)
        if running := [asyncio.wrap_future(t) for t in place.threads if not t.done()]:
            asyncio.gather(*running, return_exceptions=True).add_done_callback(place.leave)
        else:
            place.leave()


def spawn_task(tasks: set[asyncio.Task[None]], step: Coroutine[Any, Any, None]) -> None:
    """Start it as a task, which is in the set for as long as it runs."""
    tasks.add(task := asyncio.create_task(step))
    task.add_done_callback(tasks.discard)


async def gather_or_cancel(steps: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Their outcomes. The first error ends the others, and is raised as it is, and in no group."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(step) for step in steps]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def shielded(step: Awaitable[T]) -> T:
    """Await it, and if we are cancelled let it finish with nobody to hear how."""
    task = asyncio.ensure_future(step)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return await asyncio.shield(task)


def release_slot() -> None:
    """For a block that from now on only waits for others, who may need its place."""
    if place := _place.get(None):
        place.leave()


def run_blocking(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, main).result()
    return asyncio.run(main)


def run_on_loop(loop: asyncio.AbstractEventLoop, step: Coroutine[Any, Any, T]) -> Any:
    """Run it on that loop. Async code gets something to await, and other code the outcome."""
    with suppress(RuntimeError):  # no loop is running here
        here = asyncio.get_running_loop()
        if here is loop:
            return step
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(step, loop))
    return asyncio.run_coroutine_threadsafe(step, loop).result()
