"""Serve the console's static files. They hold no data, so they need no token."""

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
"""The file name and media type for each path."""

_OWN_SOURCES = "script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{BASE_CONTENT_POLICY}; {_OWN_SOURCES}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def asset_routes() -> list[Route]:
    """Return a route for each of the console's files."""
    return [Route(path, _send_asset) for path in ASSETS]


async def _send_asset(request: Request) -> FileResponse:
    name, media_type = ASSETS[request.scope["path"]]
    return FileResponse(STATIC_DIR / name, headers=_HEADERS, media_type=media_type)
