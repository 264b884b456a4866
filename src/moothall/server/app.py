"""Assemble the hub's routes and middleware into an ASGI application."""

from collections.abc import Callable, Collection
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

import moothall.builder.handlers
import moothall.studies  # noqa: F401  (these two register their requests and routes)
from moothall.errors import MoothallError, Refusal, RefusalCode
from moothall.hub.cluster import REPLICA_PATH
from moothall.hub.hub import Hub
from moothall.protocol.link.notices import Refused
from moothall.server.console import assets
from moothall.server.middleware.auth import HEALTH_PATH, AuthMiddleware
from moothall.server.refusals import as_response
from moothall.server.routes import declared, openai, oversight, rooms, sign_in
from moothall.server.routes.dependencies import API_PREFIX
from moothall.server.routes.lazy_bridge import LazyBridge
from moothall.server.routes.metrics import Metrics
from moothall.server.routes.replicas import serve_replica
from moothall.server.routes.websocket import serve_link


def create_app(hub: Hub, is_ready: Callable[[], bool], names: Collection[str] | None) -> ASGIApp:
    """Return the application. `names` are the host names that it accepts, or None for any."""
    return AuthMiddleware(create_api(hub, is_ready), hub, names)


def create_api(hub: Hub, is_ready: Callable[[], bool]) -> FastAPI:
    """Return the routes, without the middleware that authenticates their callers."""
    # The interactive pages would load their scripts from another site.
    app = FastAPI(title="Moothall", version=version("moothall"), docs_url=None, redoc_url=None)
    app.state.hub = hub
    # AuthMiddleware checks tokens. This only tells readers of the OpenAPI document that it does.
    bearer = Depends(HTTPBearer(auto_error=False))
    for router in (rooms.router, oversight.router, sign_in.router, declared.build_router()):
        app.include_router(
            router, prefix=API_PREFIX, dependencies=[bearer], responses={"4XX": {"model": Refused}}
        )
    app.add_api_route("/metrics", Metrics(hub).serve, dependencies=[bearer], name="metrics")
    app.add_api_websocket_route(f"{API_PREFIX}/link", serve_link)
    app.add_api_websocket_route(REPLICA_PATH, serve_replica)
    app.include_router(openai.router, dependencies=[bearer])
    app.router.routes += [
        *assets.asset_routes(),
        Route("/mcp", LazyBridge("mcp", hub)),
        Route("/a2a/{path:path}", LazyBridge("a2a", hub)),
    ]
    for error in (MoothallError, ValidationError, RequestValidationError, HTTPException):
        app.add_exception_handler(error, _handle_error)

    @app.get(HEALTH_PATH)
    async def health() -> Response:
        """200 once the hub and the agents that it starts are ready, while its store answers."""
        is_healthy = is_ready() and hub.reaches_store
        return JSONResponse({"ready": is_healthy}, 200 if is_healthy else 503)

    return app


async def _handle_error(_: Request, error: Exception) -> Response:
    """Answer with a refusal in the hub's own form, also for FastAPI's errors."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        error = Refusal("invalid", f"{where}: {first['msg']}. /openapi.json describes the request.")
    elif isinstance(error, HTTPException):
        code: RefusalCode = "invalid" if error.status_code == 400 else "unknown"
        error = Refusal(code, f"{error.detail}. /openapi.json describes the routes.")
    return as_response(error)
