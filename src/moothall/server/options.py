"""The options of `moothall serve` and `moothall console`."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from moothall.client.address import is_loopback
from moothall.protocol.limits import HubLimits
from moothall.protocol.team.policy import Policy
from moothall.protocol.work.terms import Terms

_FAR_AWAY = {"0.0.0.0": "192.0.2.1", "::": "2001:db8::1"}
"""For each way to listen on all addresses, one that is reserved for documentation."""


@dataclass(frozen=True)
class ServeOptions:
    """What a hub is served with."""

    host: str = "127.0.0.1"
    port: int = 0
    names: Sequence[str] = ()
    """Host names that the hub goes by, besides its addresses."""
    replica_url: str | None = None
    """Where other replicas reach this one, if that is not the address that it listens on."""
    teams: Sequence[str] = ()
    model: str | None = None
    """The judge's. With one, there is also a lead for goals that name no team."""
    builder: Path | None = None
    """The file that says what teams from a browser may use."""
    is_personal: bool = False
    """Whether it is one user's own console. Its lead then has the reserves of `moothall ask`, it
    has a builder and the templates, and it runs the agents of rooms from that user's terminal."""
    certificate: Path | None = None
    private_key: Path | None = None
    limits: HubLimits = field(default_factory=HubLimits)
    lease_seconds: float = 15
    checks: Sequence[Terms] | None = None
    """The checks for agents that are asked alone. By default, a judge."""
    policy: Policy | None = None
    """Without one, the hub keeps the policy that it has."""
    webhook: str | None = None
    on_console_link: Callable[[str], None] | None = None
    """Gets a link to the console once the hub is ready. No greeting is printed then."""

    @property
    def has_builder(self) -> bool:
        return self.is_personal or self.builder is not None

    @property
    def allowed_names(self) -> set[str] | None:
        """The host names to accept, or None for any if a public hub was not told its names."""
        names = {name.lower() for name in self.names}
        return names if names or is_loopback(self.host) else None

    def url(self, listener: socket.socket) -> str:
        """Return the address at which this machine reaches the hub."""
        host, port = listener.getsockname()[:2]
        return self._url_at({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)

    def own_url(self, listener: socket.socket) -> str:
        """Return the address at which other replicas reach this one."""
        if self.replica_url:
            return self.replica_url
        host, port = listener.getsockname()[:2]
        if host in _FAR_AWAY:
            # Connecting a UDP socket sends nothing. It only picks the address of the default route.
            with socket.socket(listener.family, socket.SOCK_DGRAM) as probe, suppress(OSError):
                probe.connect((_FAR_AWAY[host], 9))
                return self._url_at(probe.getsockname()[0], port)
        return self.url(listener)

    def _url_at(self, host: str, port: int) -> str:
        scheme = "https" if self.certificate else "http"
        return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
