"""Run `moothall serve`: bind the port, start the hub and its agents, and shut down cleanly."""

import asyncio
import gc
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager

import uvicorn

from moothall.builder.builder import enable_builder
from moothall.builder.offer import BuilderOffer
from moothall.client.address import is_loopback
from moothall.config.environment import Settings
from moothall.errors import SetupError, require_extra
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import Hub, open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.limits import MB
from moothall.server import address_file
from moothall.server.app import create_app
from moothall.server.console import sign_in_url
from moothall.server.options import ServeOptions
from moothall.server.processes.local_rooms import LocalRooms
from moothall.server.processes.supervisor import Supervisor
from moothall.telemetry import logs
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the child processes must stop first, while they can still hand their work back


def serve(options: ServeOptions, settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM comes, or until a part of the hub fails."""
    _validate_certificate(options)
    with _listen(options.host, options.port) as listener:
        if not (options.certificate or is_loopback(listener.getsockname()[0])):
            log.warning(
                "Warning: beyond this machine, tokens and rooms travel as plain text. Pass "
                "--tls-cert and --tls-key, or put the hub behind a proxy that has TLS."
            )
        loop_factory = uvicorn.Config("", log_config=None).get_loop_factory()
        published = address_file.publish(settings.store_path, options.url(listener))
        with published, asyncio.Runner(loop_factory=loop_factory) as runner:
            runner.run(_serve(options, settings, listener))


async def _serve(options: ServeOptions, settings: Settings, listener: socket.socket) -> None:
    url = options.url(listener)
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))

    async with (
        open_hub(settings, options.limits, options.lease_seconds) as hub,
        AsyncExitStack() as as_replica,
    ):
        if options.checks is not None:
            hub.default_checks = options.checks
        if options.has_builder:
            await enable_builder(hub, BuilderOffer.load(options.builder, options.model))
        if hub.engine.is_shared:
            require_extra("postgres", "msgpack")
            from moothall.replicas.replica import join_replicas

            await as_replica.enter_async_context(join_replicas(hub, options.own_url(listener)))
        await hub.serve()
        if options.policy is not None:
            with Session(hub, LOCAL_ADMIN) as session:
                await session.request(requests.Enact(policy=options.policy))
        if not options.on_console_link:
            await _greet(hub, url, settings)
        hub.discovery.indexers.fetch_models()  # now, and not because a client searched
        supervisor = Supervisor(hub.directory, url, options)
        local_rooms = LocalRooms()
        if options.is_personal:
            hub.resume_local_room = local_rooms.resume
        server = _Server(_configure(options, hub, supervisor))
        gc.freeze()  # all that is here by now stays, so no collection need look at it
        serving = asyncio.create_task(server.serve([listener]))
        supervising = asyncio.create_task(_supervise(hub, supervisor))
        announcing = asyncio.create_task(_announce(hub, supervisor, url, options.on_console_link))
        stopped = asyncio.create_task(stop.wait())
        broken = asyncio.create_task(hub.raise_when_broken())
        done, _pending = await asyncio.wait(
            [serving, supervising, stopped, broken], return_when=asyncio.FIRST_COMPLETED
        )

        for task in (announcing, stopped, supervising, broken):
            task.cancel()
        await asyncio.wait([supervising])
        await local_rooms.close()
        hub.end_links()
        await as_replica.aclose()
        server.should_exit = True
        await serving
        for ended in done:
            ended.result()


async def _supervise(hub: Hub, supervisor: Supervisor) -> None:
    await hub.cluster.wait_until_joined()
    await supervisor.run()


def _configure(options: ServeOptions, hub: Hub, supervisor: Supervisor) -> uvicorn.Config:
    return uvicorn.Config(
        create_app(hub, supervisor.ready.is_set, options.allowed_names),
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=int(options.limits.message_mb * MB),
        ws_per_message_deflate=False,
        ws_ping_interval=55,
        timeout_graceful_shutdown=5,
        ssl_certfile=options.certificate,
        ssl_keyfile=options.private_key,
    )


async def _greet(hub: Hub, url: str, settings: Settings) -> None:
    """On a hub's first start, print its admin token and how to go on."""
    if not logs.event_log.disabled:  # structured logs get shipped, and must hold no secret
        return
    token = await hub.directory.issue_first_admin()
    if token is None:
        return
    link = await _console_link(hub, url)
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
    hub: Hub, supervisor: Supervisor, url: str, on_console_link: Callable[[str], None] | None
) -> None:
    await supervisor.ready.wait()
    log.info("Serving on %s with %s.", url, ", ".join(sorted(supervisor.handles)))
    if on_console_link:
        await run_in_thread(on_console_link, await _console_link(hub, url))


async def _console_link(hub: Hub, url: str) -> str:
    ticket = await hub.directory.issue_ticket(LOCAL_ADMIN)
    return sign_in_url(url, ticket.secret)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SetupError(
            f"Cannot listen on {host}:{port}: {cause}. Change --host or --port."
        ) from None


def _validate_certificate(options: ServeOptions) -> None:
    if options.private_key and not options.certificate:
        raise SetupError("--tls-key needs --tls-cert. Pass both.")
    if options.certificate:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(options.certificate, options.private_key, password="")
        except OSError as error:
            raise SetupError(
                f"Cannot use {options.certificate} ({error.strerror}). --tls-cert and --tls-key "
                "take a matching pair of PEM files."
            ) from None
