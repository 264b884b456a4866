"""The console's files, which anyone may have: they hold no data."""

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from moothall.server.console import BASE_CONTENT_POLICY, STATIC_DIR

ASSETS = {
    "/": ("index.html", "text/html"),
    "/console.js": ("console.js", "text/javascript"),
    "/console.css": ("console.css", "text/css"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_OWN = "script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{BASE_CONTENT_POLICY}; {_OWN}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def asset_routes() -> list[Route]:
    return [Route(path, _send) for path in ASSETS]


async def _send(request: Request) -> FileResponse:
    name, media_type = ASSETS[request.scope["path"]]
    return FileResponse(STATIC_DIR / name, headers=_HEADERS, media_type=media_type)
