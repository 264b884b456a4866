"""Connect to PostgreSQL by a URL, as libpq reads it and as hosted databases hand it out.

asyncpg knows only some of a URL's options, and sends the rest to the server as settings. So each of
the rest is honoured here, dropped if it changes nothing for Moothall, or refused by its name.
"""

import os
import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg

from moothall.config.environment import unreadable_url_error
from moothall.errors import SetupError

_USE_VERIFY_FULL = (
    "Use sslmode=verify-full&sslrootcert=system in its place, which proves who the server is."
)
_UNSUPPORTED = {
    "channel_binding": (("disable", "prefer"), _USE_VERIFY_FULL),
    "gssencmode": (("disable", "prefer"), _USE_VERIFY_FULL),
    "require_auth": ((), _USE_VERIFY_FULL),
    "sslaccept": (("accept_invalid_certs",), _USE_VERIFY_FULL),
    "gssdelegation": (("0",), "Remove it."),
    "hostaddr": ((), "Give the address as the host."),
    "pgbouncer": (("false",), "Use the URL of a direct connection, or of a session pooler."),
    "requirepeer": ((), "Remove it, and guard the socket by its folder's permissions."),
    "sslcertmode": (("allow",), "Remove it. A certificate is sent if the server asks for one."),
    "sslcrldir": ((), "Give one file as sslcrl."),
    "sslsni": (("1",), "Remove it. The host's name is always sent."),
}
"""Options that cannot be honoured: the values that demand nothing, and the remedy for others."""

_ENVIRONMENT_VARIABLES = {
    "channel_binding": "PGCHANNELBINDING",
    "connect_timeout": "PGCONNECT_TIMEOUT",
    "gssencmode": "PGGSSENCMODE",
    "require_auth": "PGREQUIREAUTH",
    "requirepeer": "PGREQUIREPEER",
    "sslcertmode": "PGSSLCERTMODE",
    "sslcrldir": "PGSSLCRLDIR",
    "sslmode": "PGSSLMODE",
    "sslrootcert": "PGSSLROOTCERT",
}
_IGNORED = {
    *("client_encoding", "load_balance_hosts", "sslcompression"),
    # For Prisma, node-postgres and Supabase's own statistics.
    *("connection_limit", "pool_timeout", "socket_timeout", "uselibpqcompat", "supa", "workaround"),
}
_KEEPALIVES = {
    "keepalives_idle": "tcp_keepalives_idle",
    "keepalives_interval": "tcp_keepalives_interval",
    "keepalives_count": "tcp_keepalives_count",
    "tcp_user_timeout": "tcp_user_timeout",
}
"""asyncpg does not give out its socket, so the server's end sends the probes."""


class Connector:
    """Opens connections with a URL's options. Raises SetupError for one that it cannot honour."""

    def __init__(self, url: str) -> None:
        address, _, query = url.partition("?")
        try:
            given = dict(parse_qsl(query, strict_parsing=True))
        except ValueError:
            raise unreadable_url_error() from None
        _spell_as_libpq(given)
        inherited = {
            name: os.environ.get(variable) for name, variable in _ENVIRONMENT_VARIABLES.items()
        }
        options = {name: value for name, value in inherited.items() if value} | given

        for name, (harmless, remedy) in _UNSUPPORTED.items():
            if name in options and options.pop(name) not in harmless:
                source = (
                    f"{name} in the store's URL" if name in given else _ENVIRONMENT_VARIABLES[name]
                )
                raise SetupError(f"Moothall cannot honour {source}. {remedy}")
        if options.get("sslrootcert") == "system":
            _use_system_authorities(options)

        self._timeout = _pop_number(options, "connect_timeout")
        self._settings = _pop_settings(options)
        remaining = {name: value for name, value in options.items() if name not in _IGNORED}
        self._url = f"{address}?{urlencode(remaining)}"

    async def connect(self, *_: Any, **arguments: Any) -> "asyncpg.Connection[Any]":
        """Connect as `asyncpg.connect` does, for a pool too. The URL's own timeout comes first."""
        if self._timeout:
            arguments["timeout"] = self._timeout
        db: asyncpg.Connection[Any] = await asyncpg.connect(self._url, **arguments)
        try:
            # A pooler would refuse these at the start of a connection.
            for name, value in self._settings.items():
                await db.execute("SELECT set_config($1, $2, false)", name, value)
        except BaseException:
            db.terminate()
            raise
        return db


def unusable_option_error(error: asyncpg.ClientConfigurationError) -> SetupError:
    """Return the error for an option that asyncpg has refused."""
    why = str(error).splitlines()[0]
    remedy = "Set sslrootcert to its path, or to `system`" if "root cert" in why else "Mend it"
    return SetupError(f"The store's URL cannot be used: {why}. {remedy}.")


def _spell_as_libpq(options: dict[str, str]) -> None:
    """Rename the options for which other drivers, and older versions, have names of their own."""
    if fallback := options.pop("fallback_application_name", None):
        options.setdefault("application_name", fallback)
    for name in ("ssl", "requiressl"):
        if value := options.pop(name, None):
            modes = {"true": "require", "1": "require", "false": "disable", "0": "prefer"}
            options.setdefault("sslmode", modes.get(value, value))
    if options.get("sslmode") == "no-verify":
        options["sslmode"] = "require"


def _use_system_authorities(options: dict[str, str]) -> None:
    """Use the system's authorities. They certify anybody, so the name must be checked too."""
    if options.setdefault("sslmode", "verify-full") != "verify-full":
        raise SetupError("sslrootcert=system needs sslmode=verify-full. Change the store's URL.")
    authorities = ssl.get_default_verify_paths().cafile
    if authorities is None:
        raise SetupError(
            "Moothall cannot honour sslrootcert=system, since this machine has no file of "
            "authorities. Give the path of your provider's certificate."
        )
    options["sslrootcert"] = authorities


def _pop_settings(options: dict[str, str]) -> dict[str, str]:
    """Remove and return the options that are set on each connection once it is open."""
    wants_probes = _pop_number(options, "keepalives") != 0
    numbers = {setting: _pop_number(options, name) for name, setting in _KEEPALIVES.items()}
    settings = {name: str(number) for name, number in numbers.items() if number and wants_probes}
    if schema := options.pop("schema", None):  # Prisma's, which is one name as it is spelt
        settings["search_path"] = '"{}"'.format(schema.replace('"', '""'))
    if path := options.pop("currentSchema", None):  # JDBC's
        settings["search_path"] = path
    return settings


def _pop_number(options: dict[str, str], name: str) -> int | None:
    try:
        return max(int(options.pop(name)), 0) if name in options else None
    except ValueError:
        raise SetupError(f"{name} is not a whole number. Mend it in the store's URL.") from None
