"""For `moothall console`: run the agents of the user's own rooms, when the console lets one go on.

Such a room was opened in a terminal on this machine, without a hub. Only a user of the store's file
can have written it, so its team is the user's own.
"""

import asyncio
import signal
import sys
from contextlib import suppress

from moothall.errors import MoothallError
from moothall.hub.rooms.live_room import LiveRoom
from moothall.rules import commands
from moothall.threads import spawn_task


class LocalRooms:
    """Runs `moothall resume` for a room. That only follows the room if another process has it."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def resume(self, room: LiveRoom) -> None:
        spawn_task(self._tasks, _resume_or_pause(room))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _resume_or_pause(room: LiveRoom) -> None:
    if room.state.charter.origin:  # a room that was run from Python names no team file
        await _run_resume(room.id)
        with suppress(MoothallError):
            await room.submit(commands.AwaitHost())  # if its team could not be loaded


async def _run_resume(room: str) -> None:
    """Its progress and its errors go to the terminal in which the console was started."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "moothall", "resume", room),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGTERM)
        await process.wait()
