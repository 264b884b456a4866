"""Run blocking code beside the event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_started: contextvars.ContextVar[list[Future[Any]]] = contextvars.ContextVar("started")


async def in_thread(function: Callable[..., T], *arguments: object) -> T:
    """Like `asyncio.to_thread`, but a call that was cancelled does not keep the process alive."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()
    if (started := _started.get(None)) is not None:
        started.append(outcome)

    def run() -> None:
        try:
            outcome.set_result(function(*arguments))
        except (SystemExit, StopIteration) as error:  # neither can travel through a future
            outcome.set_exception(RuntimeError(f"it raised {error!r}"))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(outcome)


async def call(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a user's function, sync or async. Whatever it raises itself is an ordinary error."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        result = await in_thread(function, *arguments)
        return await result if inspect.isawaitable(result) else result
    except (SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError(f"it raised {error!r}") from error


@asynccontextmanager
async def occupying(places: asyncio.Semaphore) -> AsyncIterator[None]:
    """Hold a place until the block's threads have ended too, since cancelling cannot stop them."""
    await places.acquire()
    started: list[Future[Any]] = []
    token = _started.set(started)
    try:
        yield
    finally:
        _started.reset(token)
        if running := [asyncio.wrap_future(thread) for thread in started if not thread.done()]:
            asyncio.gather(*running, return_exceptions=True).add_done_callback(
                lambda _: places.release()
            )
        else:
            places.release()
