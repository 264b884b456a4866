"""The console's files, which anyone may have: they hold no data."""

from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from moothall.server.console import POLICY, STATIC

FILES = {
    "/": ("index.html", "text/html"),
    "/console.js": ("console.js", "text/javascript"),
    "/console.css": ("console.css", "text/css"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_OWN = "script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; {_OWN}; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def routes() -> list[Route]:
    return [Route(path, _send) for path in FILES]


async def _send(request: Request) -> FileResponse:
    name, media_type = FILES[request.scope["path"]]
    return FileResponse(STATIC / name, headers=_HEADERS, media_type=media_type)
