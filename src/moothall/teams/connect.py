"""A client of the hub that runs in this process, on the data in MOOTHALL_HOME."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from moothall.client.client import Client
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.settings import Settings


@asynccontextmanager
async def connect() -> AsyncIterator[Client]:
    async with open_hub(Settings().home) as hub:
        with closing(Session(hub, "local")) as session:
            async with Client(session) as client:
                yield client
