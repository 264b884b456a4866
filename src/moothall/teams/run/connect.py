"""Connect a client to the hub at an address, or else to a hub that runs in this process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.redacting_link import RedactingLink
from moothall.config.environment import Settings
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.memory.erasure import follow_erasures
from moothall.store.local.originals import LocalOriginals


@asynccontextmanager
async def connect(
    address: HubAddress | None = None, *, patient: bool = False, settings: Settings | None = None
) -> AsyncIterator[Client]:
    """Yield a connected client. A `patient` one waits for a hub that cannot be reached yet."""
    settings = settings or Settings()
    originals = LocalOriginals(settings)
    if address is None:
        async with open_hub(settings) as hub:
            with Session(hub, LOCAL_ADMIN) as session:
                client = Client(RedactingLink(session, originals, is_local=True))
                async with client, follow_erasures(client, settings):
                    yield client
    else:
        from moothall.client.remote_link import RemoteLink  # websockets is slow to import

        link = RemoteLink(address, patient=patient)
        running = asyncio.create_task(link.run())
        try:
            client = Client(RedactingLink(link, originals))
            async with client, follow_erasures(client, settings):
                yield client
        finally:
            running.cancel()
            await asyncio.wait([running])
