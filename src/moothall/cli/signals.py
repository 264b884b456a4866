"""Run a command's async work until it ends or a signal stops it in good order."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import TypeVar

T = TypeVar("T")


def run_until_stopped(main: Coroutine[None, None, T]) -> T:
    """Like `asyncio.run`, but SIGTERM and a closed terminal raise KeyboardInterrupt as Ctrl-C does.

    The task is cancelled first, so it hands its work back and leaves no process behind.
    """

    async def stoppable() -> T:
        task = asyncio.current_task()
        assert task is not None
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores SIGHUP
                signal.signal(number, lambda *_: task.get_loop().call_soon_threadsafe(task.cancel))
        return await main

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
