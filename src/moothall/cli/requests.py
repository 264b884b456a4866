"""One request to the hub, from a command."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from moothall.protocol.link import Request

R = TypeVar("R")


def ask(request: "Request[R]", hub: str | None) -> R:
    import asyncio

    from moothall.client.address import Address
    from moothall.teams.connect import connect

    async def once() -> R:
        async with connect(Address.find(hub)) as client:
            return await client.hub.request(request)

    return asyncio.run(once())
