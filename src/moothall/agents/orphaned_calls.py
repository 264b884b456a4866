"""Nothing can stop a sync function. If its work comes back, as after a pause, it is not rerun."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from moothall.errors import Refusal
from moothall.protocol.values import digest_of
from moothall.runtime.work import Work
from moothall.threads import call_user_function

_REMEMBERED = 100


class OrphanedCalls:
    """The calls that have outlived their leases."""

    def __init__(self) -> None:
        self._calls: dict[str, asyncio.Task[Any]] = {}

    async def call(self, function: Callable[[Work], Any], work: Work) -> Any:
        key = digest_of([work.key, work.instruction, work.prompt])
        earlier = self._calls.pop(key, None)
        if earlier and earlier.get_loop() is asyncio.get_running_loop():
            with suppress(Refusal):  # it needed the hub, under the lease that had ended
                return await self._outcome(key, earlier, work)
        return await self._outcome(
            key, asyncio.create_task(call_user_function(function, work)), work
        )

    async def _outcome(self, key: str, running: asyncio.Task[Any], work: Work) -> Any:
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            if work.context.child_keys:  # they were stopped too, so what it makes of them is void
                running.cancel()
            else:
                self._keep(key, running)
            raise

    def _keep(self, key: str, running: asyncio.Task[Any]) -> None:
        running.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._calls[key] = running
        if len(self._calls) > _REMEMBERED:
            self._calls.pop(next(iter(self._calls))).cancel()
