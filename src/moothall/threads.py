"""Helpers for asyncio: run code in threads, across event loops, and past a cancellation."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class _Slot:
    """One unit of a semaphore, with the threads that were started while it was held."""

    semaphore: asyncio.Semaphore | None
    threads: list[Future[Any]] = field(default_factory=list)

    def release(self, *_: object) -> None:
        if self.semaphore:
            self.semaphore.release()
        self.semaphore = None


_current_slot: contextvars.ContextVar[_Slot] = contextvars.ContextVar("slot")


async def run_in_thread(function: Callable[..., T], *arguments: object) -> T:
    """Like `asyncio.to_thread`, but a call that was cancelled does not keep the process alive."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()
    if slot := _current_slot.get(None):
        slot.threads.append(outcome)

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
    """Call a sync or async function. If it exits or cancels itself, raise a RuntimeError."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        result = await run_in_thread(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except (SystemExit, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if task and task.cancelling():
            raise
        raise RuntimeError(f"it raised {error!r}") from error


@asynccontextmanager
async def hold_slot(semaphore: asyncio.Semaphore) -> AsyncIterator[None]:
    """Hold the semaphore until the block and its threads have ended.

    Cancelling the block cannot stop its threads, so they go on counting against the capacity.
    """
    await semaphore.acquire()
    slot = _Slot(semaphore)
    token = _current_slot.set(slot)
    try:
        yield
    finally:
        _current_slot.reset(token)
        running = [asyncio.wrap_future(thread) for thread in slot.threads if not thread.done()]
        if running:
            asyncio.gather(*running, return_exceptions=True).add_done_callback(slot.release)
        else:
            slot.release()


def release_slot() -> None:
    """Leave `hold_slot` early, in a block that now only waits for work that may need its slot."""
    if slot := _current_slot.get(None):
        slot.release()


def spawn_task(tasks: set[asyncio.Task[T]], coroutine: Coroutine[Any, Any, T]) -> None:
    """Start a task, which stays in `tasks` for as long as it runs."""
    task = asyncio.create_task(coroutine)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


async def gather_or_cancel(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Return all their results. The first error cancels the others, and is raised."""
    # On Python 3.11 a TaskGroup drops its caller's cancellation if an error comes with it.
    tasks = list(map(asyncio.create_task, coroutines))
    if not tasks:
        return []
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for task in tasks:
            task.add_done_callback(discard_outcome)
            task.cancel()
        await asyncio.wait(tasks)
    return [task.result() for task in tasks if task in done]


async def shielded(awaitable: Awaitable[T]) -> T:
    """Await it. If the caller is cancelled, keep it running and discard its outcome."""
    task = asyncio.ensure_future(awaitable)
    task.add_done_callback(discard_outcome)
    return await asyncio.shield(task)


def discard_outcome(task: asyncio.Future[Any]) -> None:
    """Mark a finished task's error as retrieved, so that asyncio does not log it."""
    if not task.cancelled():
        task.exception()


def run_blocking(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but it also works where a loop is running already, as in a notebook."""
    if running_loop() is None:
        return asyncio.run(main)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, main).result()


def run_on_loop(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, T]) -> Any:
    """Run a coroutine on that loop. Async callers get an awaitable, and others the result."""
    here = running_loop()
    if here is loop:
        return coroutine
    future = asyncio.run_coroutine_threadsafe(coroutine, loop)
    return future.result() if here is None else asyncio.wrap_future(future)


def running_loop() -> asyncio.AbstractEventLoop | None:
    """Return the event loop that runs in this thread, if any."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
