"""Reuse a sync function's call that outlived its lease, so that the function does not run twice.

Nothing can stop a sync function in its thread. When its work is withdrawn, as by a pause, and then
delivered again, the new delivery waits for the call that is still running.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from moothall.errors import Refusal
from moothall.protocol.values import digest_of
from moothall.runtime.work import Work
from moothall.threads import call_user_function, discard_outcome

_MAX_ORPHANS = 100


class OrphanedCalls:
    """The calls of one function that have outlived their leases."""

    def __init__(self) -> None:
        self._orphans: dict[str, asyncio.Task[Any]] = {}

    async def call(self, function: Callable[[Work], Any], work: Work) -> Any:
        """Return the result of an earlier call for this same work, or else of a new call."""
        # An orphan edits the copy that it was given, which no later delivery gets.
        key = digest_of([work.key, work.instruction, work.prompt, str(work.workspace)])
        orphan = self._orphans.pop(key, None)
        if orphan and orphan.get_loop() is asyncio.get_running_loop():
            with suppress(Refusal):  # it made a request under the lease that had ended
                return await self._wait(key, orphan, work)
        return await self._wait(key, asyncio.create_task(call_user_function(function, work)), work)

    async def _wait(self, key: str, call: asyncio.Task[Any], work: Work) -> Any:
        try:
            return await asyncio.shield(call)
        except asyncio.CancelledError:
            if work.context.child_keys:  # its child rooms were stopped too, so its result is void
                call.cancel()
            else:
                self._keep(key, call)
            raise

    def _keep(self, key: str, call: asyncio.Task[Any]) -> None:
        call.add_done_callback(discard_outcome)
        self._orphans[key] = call
        if len(self._orphans) > _MAX_ORPHANS:
            oldest = next(iter(self._orphans))
            self._orphans.pop(oldest).cancel()
