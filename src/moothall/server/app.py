"""The hub as an ASGI application."""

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

from moothall.errors import MoothallError, Refusal, RefusalCode
from moothall.hub.hub import Hub
from moothall.protocol.notices import Refused
from moothall.server import control, openai, studies, tokens
from moothall.server.console import files
from moothall.server.door import HEALTH_PATH, AuthMiddleware
from moothall.server.extras import LazyBridge
from moothall.server.link import serve_link
from moothall.server.metrics import Metrics
from moothall.server.refusals import as_response
from moothall.server.routes import router


def create_app(hub: Hub, ready: Callable[[], bool], names: Collection[str] | None) -> ASGIApp:
    return AuthMiddleware(create_api(hub, ready), hub, names)


def create_api(hub: Hub, ready: Callable[[], bool]) -> FastAPI:
    # The interactive pages would load their scripts from another site.
    app = FastAPI(title="Moothall", version=version("moothall"), docs_url=None, redoc_url=None)
    app.state.hub = hub
    # The door checks tokens. This only tells readers of the OpenAPI document that it does.
    bearer = Depends(HTTPBearer(auto_error=False))
    for routes in (router, control.router, tokens.router, studies.router):
        app.include_router(routes, dependencies=[bearer], responses={"4XX": {"model": Refused}})
    app.add_api_route("/metrics", Metrics(hub).serve, dependencies=[bearer], name="metrics")
    app.add_api_websocket_route(f"{router.prefix}/link", serve_link)
    app.include_router(openai.router, dependencies=[bearer])
    app.router.routes += [
        *files.asset_routes(),
        Route("/mcp", LazyBridge("mcp", hub)),
        Route("/a2a/{path:path}", LazyBridge("a2a", hub)),
    ]
    for error in (MoothallError, ValidationError, RequestValidationError, HTTPException):
        app.add_exception_handler(error, _refuse)

    @app.get(HEALTH_PATH)
    async def health() -> Response:
        """200 once the hub and the agents that it starts are ready, while its store answers."""
        well = ready() and hub.reaches_store
        return JSONResponse({"ready": well}, 200 if well else 503)

    return app


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        error = Refusal("invalid", f"{where}: {first['msg']}. /openapi.json describes the request.")
    elif isinstance(error, HTTPException):
        code: RefusalCode = "invalid" if error.status_code == 400 else "unknown"
        error = Refusal(code, f"{error.detail}. /openapi.json describes the routes.")
    return as_response(error)
