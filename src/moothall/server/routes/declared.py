"""Build the HTTP routes that handlers declare with `@handles(…, Route(…))`.

FastAPI reads a route's parameters from its function's signature. So each function gets a signature
that is made of its request's fields, and those are validated and documented as if written by hand.
"""

import secrets
from collections.abc import Iterator
from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query
from pydantic import BaseModel, ConfigDict, create_model
from pydantic.fields import FieldInfo
from starlette.routing import compile_path

from moothall.hub.handlers.registry import HANDLERS, Route
from moothall.hub.session import Session
from moothall.protocol.requests import Request
from moothall.protocol.views.results import Result
from moothall.server.routes.dependencies import HubSession, read_result


def build_router() -> APIRouter:
    router = APIRouter()
    for request_type, handler in HANDLERS.items():
        for route in handler.routes:
            reply_type = Result if route.returns_room else request_type.reply_type()
            has_reply = reply_type not in (None, type(None))
            router.add_api_route(
                route.path,
                _build_endpoint(request_type, route),
                methods=[route.method],
                name=route.name or handler.function.__name__,
                description=getdoc(request_type),
                response_model=reply_type if has_reply else None,
                status_code=route.status or (200 if has_reply else 204),
            )
    return router


def _build_endpoint(request_type: type[Request[Any]], route: Route) -> Any:
    async def endpoint(session: Session, **fields: Any) -> Any:
        if route.idempotent:
            fields["key"] = fields.pop("idempotency_key") or secrets.token_hex(16)
        if route.body_schema:
            body = dict(fields.pop("body"))
            fields |= {route.body[0]: body} if len(route.body) == 1 else body
        reply = await session.request(request_type(**fields, **route.fixed))
        return await read_result(session, fields["room"]) if route.returns_room else reply

    parameters = list(_parameters(request_type.model_fields, route))
    endpoint.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return endpoint


def _parameters(fields: dict[str, FieldInfo], route: Route) -> Iterator[Parameter]:
    yield _parameter("session", HubSession)
    _regex, _format, path_names = compile_path(route.path)
    for name in path_names:
        yield _parameter(name, str)
    for name in route.query:
        yield _field_parameter(name, fields[name], Query(alias=route.aliases.get(name)))
    if route.body_schema:
        yield _parameter("body", _body_model(route.body_schema, route.body, fields))
    else:
        for name in route.body:
            yield _field_parameter(name, fields[name], Body(embed=True))
    if route.idempotent:
        yield _parameter("idempotency_key", Annotated[str | None, Header()], None)


def _body_model(name: str, keys: tuple[str, ...], fields: dict[str, FieldInfo]) -> type[BaseModel]:
    # FastAPI would mistake a model whose build is deferred for a query parameter.
    config = ConfigDict(extra="forbid", defer_build=False)
    if len(keys) == 1:
        whole_body: Any = fields[keys[0]].annotation
        return create_model(name, __base__=whole_body, __config__=config)
    definitions: dict[str, Any] = {key: (fields[key].annotation, fields[key]) for key in keys}
    return create_model(name, __config__=config, **definitions)


def _field_parameter(name: str, field: FieldInfo, source: object) -> Parameter:
    default = Parameter.empty if field.is_required() else field.default
    return _parameter(name, Annotated[field.rebuild_annotation(), source], default)


def _parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
