"""Declare a request's handler, the roles that may send it, and its plain HTTP routes."""

import operator
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, reduce
from typing import Annotated, Any, TypeVar, get_args

from pydantic import Field, TypeAdapter

from moothall.hub.handlers.caller import Caller
from moothall.protocol.requests import Request
from moothall.protocol.team.cards import Role

Function = TypeVar("Function", bound=Callable[[Caller, Any], Awaitable[object]])
Roles = tuple[Role, ...]

# A role is only the first test. Each handler then asks whose room, handle or lease it is.
ANYONE: Roles = get_args(Role)
PARTICIPANTS: Roles = ("admin", "agent", "asker")
AGENT_OWNERS: Roles = ("admin", "agent")
OVERSEERS: Roles = ("admin", "auditor")
ADMINS: Roles = ("admin",)


@dataclass(frozen=True)
class Route:
    """An HTTP route under /api/v1 that sends one request, and returns its reply.

    Its parameters are fields of the request, with their types and defaults. A reply of None is
    status 204. A route that needs more than this is a function in `server/routes`.
    """

    method: str
    path: str
    """Each `{name}` in it is a field."""
    _: KW_ONLY
    query: tuple[str, ...] = ()
    """The fields that are query parameters."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The names of query parameters, by field, where they differ."""
    body: tuple[str, ...] = ()
    """The fields that are keys of the JSON body."""
    body_schema: str | None = None
    """Names the body's schema, and refuses other keys. A lone field is then the whole body."""
    fixed: Mapping[str, object] = field(default_factory=dict)
    """The fields that this route always sets."""
    idempotent: bool = False
    """The field `key` is the header Idempotency-Key, or else random."""
    returns_room: bool = False
    """Return the room's result in place of the reply."""
    status: int | None = None
    name: str | None = None
    """For the OpenAPI document. By default, the handler's name."""


@dataclass(frozen=True)
class Handler:
    """All that the hub knows of one type of request."""

    function: Callable[[Caller, Any], Awaitable[object]]
    roles: Roles
    routes: tuple[Route, ...]


HANDLERS: dict[type[Request[Any]], Handler] = {}


def handles(
    request: type[Request[Any]], roles: Roles, *routes: Route
) -> Callable[[Function], Function]:
    """Register the decorated function as the handler of this type of request."""

    def register(function: Function) -> Function:
        HANDLERS[request] = Handler(function, roles, routes)
        return function

    return register


def request_union() -> Any:
    """Return the type of a frame to the hub: any request that has been registered so far."""
    kinds = sorted(HANDLERS, key=lambda kind: kind.__name__)
    return Annotated[reduce(operator.or_, kinds), Field(discriminator="type")]


def parse_request(json: bytes) -> Request[Any]:
    return _request_adapter().validate_json(json)


@cache
def _request_adapter() -> TypeAdapter[Request[Any]]:
    return TypeAdapter(request_union())
