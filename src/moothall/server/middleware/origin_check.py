"""Refuse other sites' pages: those that call the hub, and those that rebind a name to it."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from moothall.errors import Refusal


def require_own_origin(headers: Headers, names: Collection[str] | None) -> None:
    """Raise Refusal unless Host and Origin are the hub's own.

    `names` are those that the hub goes by besides its addresses, or None if it takes any.
    """
    host = headers.get("host", "").lower()
    origin = headers.get("origin")
    name = _hostname(f"//{host}")
    if names is not None and name not in (*names, "localhost", "") and not _is_ip_address(name):
        raise Refusal(
            "forbidden",
            f"This hub does not go by the name {name:.100}. Start it with --server-name.",
        )
    if origin is None or origin.lower().partition("://")[2] == host:
        return
    if _hostname(origin) not in (names or ()):  # a proxy may have put its own name in Host
        raise Refusal(
            "forbidden",
            "Another site's page may not call this hub. If that is the hub's own address, start "
            "it with --server-name.",
        )


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return url


def _is_ip_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
