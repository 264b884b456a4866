"""One request to the hub, from a command."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from moothall.protocol.link import Request

R = TypeVar("R")


def ask(request: "Request[R]") -> R:
    import asyncio

    from moothall.teams.connect import connect

    async def once() -> R:
        async with connect() as client:
            return await client.hub.request(request)

    return asyncio.run(once())
