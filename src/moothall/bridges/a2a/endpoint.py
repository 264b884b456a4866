"""The routes under /a2a."""

from a2a.server.context import ServerCallContext
from a2a.server.routes import (
    DefaultServerCallContextBuilder,
    create_agent_card_routes,
    create_jsonrpc_routes,
    create_rest_routes,
)
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from moothall.bridges.a2a.cards import Cards
from moothall.bridges.a2a.handler import Handler
from moothall.errors import Refusal
from moothall.hub.hub import Hub
from moothall.hub.session import Session
from moothall.protocol import link

_CARD_PATHS = ("/", AGENT_CARD_WELL_KNOWN_PATH, "/.well-known/agent.json", "/v1/card")


class _Contexts(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        context = super().build(Request({k: v for k, v in request.scope.items() if k != "user"}))
        context.state.update(principal=request.user, handle=request.scope["card"].handle)
        return context


class Endpoint:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._cards, handler = hub, Cards(hub.signer), Handler(hub)
        routes = [
            *(Route(path, self._card) for path in _CARD_PATHS),
            *create_jsonrpc_routes(handler, "/", _Contexts(), enable_v0_3_compat=True),
            *create_rest_routes(handler, _Contexts(), enable_v0_3_compat=True),
        ]
        self._routes = Router(routes, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handle, _, rest = scope["path_params"]["path"].partition("/")
        if handle == "jwks.json":
            await JSONResponse(self._cards.keys)(scope, receive, send)
            return
        with Session(self._hub, scope["user"]) as session:
            card = await session.request(link.ReadCard(handle=handle))
        if card.kind == "validator":
            raise Refusal("unknown", f"{handle} only checks drafts. Ask an agent or a team.")
        root = f"{Request(scope).base_url}a2a"
        own = {"path": f"/{rest.strip('/')}", "path_params": {}, "card": card, "a2a_root": root}
        await self._routes({**scope, **own}, receive, send)

    async def _card(self, request: Request) -> Response:
        card = self._cards.signed(request.scope["card"], request.scope["a2a_root"])
        [route] = create_agent_card_routes(card, cache_control="private, max-age=60")
        response: Response = await route.endpoint(request)
        return response
