"""Run agents until they are done or told to stop, and leave none of their processes behind."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import TypeVar

T = TypeVar("T")


def run_until_stopped(main: Coroutine[None, None, T]) -> T:
    """SIGTERM, and the closing of the terminal, end it in the same good order as Ctrl-C."""

    async def stoppable() -> T:
        task = asyncio.current_task()
        assert task is not None
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: task.get_loop().call_soon_threadsafe(task.cancel))
        return await main

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
