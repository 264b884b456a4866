"""`serve`, from binding its port to a clean shutdown."""

import asyncio
import gc
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn

from moothall.client.address import is_loopback
from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import Hub, open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.limits import MB, HubLimits
from moothall.protocol.team.policy import Policy
from moothall.protocol.work.terms import Terms
from moothall.server import address_file
from moothall.server.app import create_app
from moothall.server.console import sign_in_url
from moothall.server.processes.supervisor import Supervisor
from moothall.telemetry import logs
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


@dataclass(frozen=True)
class ServeOptions:
    host: str = "127.0.0.1"
    port: int = 0
    names: Sequence[str] = ()
    teams: Sequence[str] = ()
    model: str | None = None
    certificate: Path | None = None
    private_key: Path | None = None
    limits: HubLimits = field(default_factory=HubLimits)
    lease_seconds: float = 15
    checks: Sequence[Terms] | None = None
    """For agents that are asked alone. By default, a judge."""
    policy: Policy | None = None
    """Without one, the hub keeps the policy that it has."""
    webhook: str | None = None
    on_console_link: Callable[[str], None] | None = None
    """Is given a link to the console once the hub is ready, in place of a greeting."""

    @property
    def allowed_names(self) -> set[str] | None:
        """A hub for this machine alone knows all its names. Any other has to be told them."""
        names = {name.lower() for name in self.names}
        return names if names or is_loopback(self.host) else None

    def url(self, listener: socket.socket) -> str:
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        scheme = "https" if self.certificate else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the children must stop first, while they can still hand their work back


def serve(serving: ServeOptions, settings: Settings) -> None:
    _check_certificate(serving)
    with _listen(serving.host, serving.port) as listener:
        if not (serving.certificate or is_loopback(listener.getsockname()[0])):
            log.warning(
                "Warning: beyond this machine, tokens and rooms travel as plain text. Pass "
                "--tls-cert and --tls-key, or put the hub behind a proxy that has TLS."
            )
        loop = uvicorn.Config("", log_config=None).get_loop_factory()
        posted = address_file.publish(settings.store_path, serving.url(listener))
        with posted, asyncio.Runner(loop_factory=loop) as runner:
            runner.run(_serve(serving, settings, listener))


async def _serve(serving: ServeOptions, settings: Settings, listener: socket.socket) -> None:
    stop, loop, url = asyncio.Event(), asyncio.get_running_loop(), serving.url(listener)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))

    async with open_hub(settings, serving.limits, serving.lease_seconds) as hub:
        hub.default_checks = hub.default_checks if serving.checks is None else serving.checks
        await hub.serve()
        if serving.policy is not None:
            with Session(hub, LOCAL_ADMIN) as session:
                await session.request(requests.Enact(policy=serving.policy))
        if not serving.on_console_link:
            await _greet(hub, url, settings)
        _ = hub.discovery  # so that its model loads now, and not because a client searched
        children = Supervisor(
            hub.directory, url, serving.certificate, serving.teams, serving.model, serving.webhook
        )
        server = _Server(_configure(serving, hub, children))
        # Each turn makes many objects that live for one commit, and few that form cycles.
        gc.freeze()
        gc.set_threshold(50_000)
        web = asyncio.create_task(server.serve([listener]))
        kept = asyncio.create_task(children.run())
        told = asyncio.create_task(_announce(hub, children, url, serving.on_console_link))
        stopped = asyncio.create_task(stop.wait())
        broken = asyncio.create_task(hub.raise_when_broken())
        done, _pending = await asyncio.wait(
            [web, kept, stopped, broken], return_when=asyncio.FIRST_COMPLETED
        )

        for task in (told, stopped, kept, broken):
            task.cancel()
        await asyncio.wait([kept])
        hub.end_links()
        server.should_exit = True
        await web
        for ended in done:
            ended.result()


def _configure(serving: ServeOptions, hub: Hub, children: Supervisor) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(hub, children.ready.is_set, serving.allowed_names),
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=int(serving.limits.message_mb * MB),
        ws_per_message_deflate=False,
        ws_ping_interval=55,
        timeout_graceful_shutdown=5,
        ssl_certfile=serving.certificate,
        ssl_keyfile=serving.private_key,
    )


async def _greet(hub: Hub, url: str, settings: Settings) -> None:
    if not logs.event_log.disabled:  # structured logs get shipped
        return
    if (token := await hub.directory.issue_first_admin()) is None:
        return
    link = sign_in_url(url, (await hub.directory.issue_ticket(LOCAL_ADMIN)).secret)
    db = "" if settings.db == Settings().db else " --db …"  # it may hold a password
    print(
        "This hub is new. Its admin token is shown only this once:\n\n"
        f"    export MOOTHALL_HUB={url} MOOTHALL_TOKEN={token}\n"
        "    moothall agents\n\n"
        "This link opens the console once, and `moothall console` gives another:\n\n"
        f"    {link}\n\n"
        "To join an agent, make it a token here, and then on its own machine:\n\n"
        f"    moothall token create NAME --role agent{db}\n"
        f"    MOOTHALL_TOKEN=… moothall join app.py:agent --hub {url}\n",
        file=sys.stderr,
    )


async def _announce(
    hub: Hub, children: Supervisor, url: str, enter: Callable[[str], None] | None
) -> None:
    await children.ready.wait()
    log.info("Serving on %s with %s.", url, ", ".join(sorted(children.handles)))
    if enter:
        await run_in_thread(
            enter, sign_in_url(url, (await hub.directory.issue_ticket(LOCAL_ADMIN)).secret)
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        why = str(error.strerror).partition(" (while")[0]
        raise SetupError(
            f"Cannot listen on {host}:{port}: {why}. Change --host or --port."
        ) from None


def _check_certificate(serving: ServeOptions) -> None:
    if serving.private_key and not serving.certificate:
        raise SetupError("--tls-key needs --tls-cert. Pass both.")
    if serving.certificate:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(serving.certificate, serving.private_key, password="")
        except OSError as error:
            raise SetupError(
                f"Cannot use {serving.certificate} ({error.strerror}). --tls-cert and --tls-key "
                "take a matching pair of PEM files."
            ) from None
