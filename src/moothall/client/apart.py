"""Run the link on a thread of its own, so that no agent can stop its heartbeats by blocking."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager

from moothall.client.remote import RemoteLink
from moothall.protocol.link import Link, R, Request
from moothall.protocol.notices import Notice
from moothall.threads import in_thread


class _Across:
    def __init__(self, link: Link, loop: asyncio.AbstractEventLoop) -> None:
        self._link, self._loop = link, loop

    async def request(self, request: Request[R]) -> R:
        running = asyncio.run_coroutine_threadsafe(self._link.request(request), self._loop)
        return await asyncio.wrap_future(running)

    async def receive(self) -> Notice:
        running = asyncio.run_coroutine_threadsafe(self._link.receive(), self._loop)
        return await asyncio.wrap_future(running)


@asynccontextmanager
async def apart(link: RemoteLink) -> AsyncIterator[Link]:
    started: Future[asyncio.AbstractEventLoop] = Future()
    stopped: Future[None] = Future()

    async def live() -> None:
        running = asyncio.create_task(link.run())
        started.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(stopped)
        running.cancel()

    started.set_running_or_notify_cancel()
    thread = asyncio.create_task(in_thread(lambda: asyncio.run(live())))
    try:
        yield _Across(link, await asyncio.wrap_future(started))
    finally:
        stopped.set_result(None)
        await thread
