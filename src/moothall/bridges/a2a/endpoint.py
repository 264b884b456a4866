"""Route requests under /a2a to the SDK, as those of the agent that the path names."""

from a2a.server.context import ServerCallContext
from a2a.server.routes import (
    DefaultServerCallContextBuilder,
    create_agent_card_routes,
    create_jsonrpc_routes,
    create_rest_routes,
)
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import Message, Receive, Scope, Send

from moothall.bridges.a2a import http_errors
from moothall.bridges.a2a.cards import CardSigner
from moothall.bridges.a2a.handler import Handler
from moothall.errors import Refusal, RefusalCode
from moothall.hub.hub import Hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.directory import Listing

_CARD_PATHS = ("/", AGENT_CARD_WELL_KNOWN_PATH, "/.well-known/agent.json", "/v1/card")


class _ContextBuilder(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        # The SDK would take the scope's `user` for one of Starlette's.
        context = super().build(Request({k: v for k, v in request.scope.items() if k != "user"}))
        context.state.update(principal=request.user, handle=request.scope["card"].handle)
        context.state["refused"] = request.scope["refused"]
        return context


class Endpoint:
    """The ASGI application for /a2a/HANDLE, and for the hub's keys at /a2a/jwks.json."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._cards = CardSigner(hub.signer)
        handler = Handler(hub)
        routes = [
            *(Route(path, self._serve_card) for path in _CARD_PATHS),
            *create_jsonrpc_routes(handler, "/", _ContextBuilder(), enable_v0_3_compat=True),
            *create_rest_routes(handler, _ContextBuilder(), enable_v0_3_compat=True),
        ]
        # The SDK mounts a second copy of its routes for tenants, which a hub does not have.
        untenanted = [route for route in routes if not isinstance(route, Mount)]
        self._routes = Router(untenanted, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handle, _, rest = scope["path_params"]["path"].partition("/")
        if handle == "jwks.json":
            await JSONResponse(self._cards.jwks)(scope, receive, send)
            return
        outer = Request(scope)
        inner_scope = {
            "path": f"/{rest.strip('/')}",
            "path_params": {},
            "headers": http_errors.headers_with_version(outer),
        }
        request = Request({**scope, **inner_scope, "a2a_root": f"{outer.base_url}a2a"}, receive)
        try:
            response = await http_errors.check_request(request)
            if response is None:
                await self._call_sdk(request, await self._read_card(handle, request), send)
                return
        except HTTPException as error:
            message = f"{error.detail}. The agent's card gives its interfaces."
            code: RefusalCode = "unknown" if error.status_code == 404 else "invalid"
            response = await http_errors.refusal_response(request, Refusal(code, message))
        except Refusal as refusal:
            response = await http_errors.refusal_response(request, refusal)
        await response(scope, receive, send)

    async def _read_card(self, handle: str, request: Request) -> Listing:
        with Session(self._hub, request.user) as session:
            card = await session.request(requests.ReadCard(handle=handle))
        if card.kind == "validator":
            raise Refusal("unknown", f"{handle} only checks drafts. Ask an agent or a team.")
        return card

    async def _call_sdk(self, request: Request, card: Listing, send: Send) -> None:
        """Run the SDK's route. Raise a refusal that A2A cannot word, unless a reply has begun."""
        unread = [await request.body()]
        refused: list[Refusal] = []
        begun = False

        async def receive() -> Message:
            if unread:
                return {"type": "http.request", "body": unread.pop()}
            return await request.receive()

        async def send_unless_refused(message: Message) -> None:
            nonlocal begun
            begun = begun or not refused
            if begun:
                await send(message)

        scope = {**request.scope, "card": card, "refused": refused}
        await self._routes(scope, receive, send_unless_refused)
        if refused and not begun:
            raise refused[0]

    async def _serve_card(self, request: Request) -> Response:
        card = self._cards.sign(request.scope["card"], request.scope["a2a_root"])
        [route] = create_agent_card_routes(card, cache_control="private, max-age=60")
        response: Response = await route.endpoint(request)
        return response
