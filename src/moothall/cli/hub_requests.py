"""Make requests to the hub from a command, which is not async."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from moothall.client.redacting_link import RedactingLink
    from moothall.protocol.requests import Request

R = TypeVar("R")


def send_request(request: "Request[R]", hub: str | None) -> R:
    """Connect, make one request, and return the hub's reply."""
    return with_link(lambda link: link.request(request), hub)


def with_link(action: Callable[["RedactingLink"], Awaitable[R]], hub: str | None) -> R:
    """Run `action` on a link to the hub at this URL, or to MOOTHALL_HUB, or to the local store."""
    import asyncio

    from moothall.client.address import HubAddress
    from moothall.teams.run.connect import connect

    async def connected() -> R:
        async with connect(HubAddress.find(hub)) as client:
            return await action(client.hub)

    return asyncio.run(connected())
