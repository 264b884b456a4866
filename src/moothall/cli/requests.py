"""Requests to the hub, from a command."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from moothall.client.redacting import RedactingLink
    from moothall.protocol.requests import Request

R = TypeVar("R")


def ask(request: "Request[R]", hub: str | None) -> R:
    return on_link(lambda link: link.request(request), hub)


def on_link(action: Callable[["RedactingLink"], Awaitable[R]], hub: str | None) -> R:
    import asyncio

    from moothall.client.address import Address
    from moothall.teams.connect import connect

    async def once() -> R:
        async with connect(Address.find(hub)) as client:
            return await action(client.hub)

    return asyncio.run(once())
