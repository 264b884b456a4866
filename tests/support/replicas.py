"""Hubs that are served on loopback from the test's own event loop."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import uvicorn

from moothall.hub.hub import open_hub
from moothall.protocol.limits import MB
from moothall.replicas.replica import join_replicas
from moothall.server.app import create_app


@asynccontextmanager
async def served_hub(settings, limits=None, lease_seconds=None, names=None, url=None, joins=True):
    """Yield a hub, with its `port`. On PostgreSQL it is a replica, which others dial at `url`."""
    async with open_hub(settings, limits, lease_seconds) as hub, AsyncExitStack() as as_replica:
        listener = socket.create_server(("127.0.0.1", 0))
        hub.port = listener.getsockname()[1]
        if hub.engine.is_shared:
            own_url = url(hub.port) if url else f"http://127.0.0.1:{hub.port}"
            await as_replica.enter_async_context(join_replicas(hub, own_url))
        await hub.serve()
        config = uvicorn.Config(
            create_app(hub, lambda: True, names),
            lifespan="off",
            log_config=None,
            access_log=False,
            ws_max_size=int(hub.limits.message_mb * MB),
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            if joins:
                await hub.cluster.wait_until_joined()
            yield hub
        finally:
            hub.end_links()
            await as_replica.aclose()
            server.should_exit = True
            await serving


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def until_all_agree(*replicas):
    """Wait until these replicas, and no others, are the members in the view of each."""
    views = [replica.cluster.membership for replica in replicas]
    ids = {view.own_id for view in views}
    await eventually(lambda: all(set(view.members) == ids for view in views))
