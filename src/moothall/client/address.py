"""`HubAddress`: a hub's URL, with the token and the certificates for reaching it."""

import ipaddress
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from moothall.config.environment import Settings
from moothall.errors import SetupError


@dataclass(frozen=True)
class HubAddress:
    """Where a hub is, and how this client and that hub prove themselves to each other."""

    url: str
    token: str = field(repr=False)
    ca_file: Path | None = None
    pinned: bool = False
    """True if `ca_file` is the hub's own certificate, whichever name it was issued for."""

    @classmethod
    def find(cls, url: str | None = None, token: str | None = None) -> Self | None:
        """Return the address in the arguments or else the settings, or None if no hub is named."""
        settings = Settings()
        url = url or settings.hub
        if not url:
            return None
        url = hub_url(url)
        token = (token or settings.token or "").strip()
        if not (token.isascii() and token.isprintable() and token):
            raise SetupError(
                "The hub needs a token. Set MOOTHALL_TOKEN to one from `moothall token create` on "
                "the hub's machine."
            )
        return cls(url, token, settings.ca_file)

    @property
    def link_url(self) -> str:
        """The URL of the hub's WebSocket."""
        return f"ws{self.url[len('http') :]}/api/v1/link"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    def ssl_context(self) -> ssl.SSLContext | None:
        """Return the TLS settings for an https hub, and None for any other."""
        if urlsplit(self.url).scheme != "https":
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise SetupError(f"Cannot read certificates from {self.ca_file}. Check it.") from None
        if self.pinned:
            context.check_hostname = False
            context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        return context


def is_loopback(host: str) -> bool:
    """Return whether a host name or an IP address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def hub_url(url: str) -> str:
    """Return the URL without a final slash. Raise SetupError if it cannot be a hub's."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SetupError(f"'{url}' is not a hub's address. Write it as http://HOST:8470.")
    return url.rstrip("/")
