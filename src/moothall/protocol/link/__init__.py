"""The link: a client's connection to the hub, which carries requests and notices."""

from typing import Protocol

from moothall.protocol.link.notices import Notice
from moothall.protocol.requests import R, Request


class Link(Protocol):
    """A client's end of the link, in process or over a WebSocket."""

    async def request(self, request: Request[R]) -> R:
        """The hub's reply. Whatever the request recorded is durable by then."""

    async def receive(self) -> Notice:
        """The next notice from the hub. Raises once the link has ended for good."""
