"""What the hub does with each request, with one file for each resource.

To add a request, declare its type in `protocol/requests`, and put `@handles` on a function here.
Its roles, its place among the link's frames and its HTTP routes all follow from that decorator.
"""

from typing import cast

from moothall.errors import Refusal
from moothall.hub.handlers import (  # noqa: F401  (importing a module registers its handlers)
    agents,
    assessment,
    branches,
    certificates,
    leases,
    listings,
    logs,
    opening,
    oversight,
    privacy,
    rooms,
    spot_checks,
    tokens,
)
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import HANDLERS
from moothall.protocol.requests import R, Request

__all__ = ["Caller", "handle"]


async def handle(caller: Caller, request: Request[R]) -> R:
    """Check the caller's role, redact the request, and return its handler's reply."""
    handler = HANDLERS[type(request)]
    role = caller.principal.role
    if role not in handler.roles:
        allowed = " or ".join(handler.roles)
        raise Refusal("forbidden", f"A token with the role {role} may not do this. Use {allowed}.")
    return cast(R, await handler.function(caller, await privacy.redact(caller, request)))
