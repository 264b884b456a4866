"""`serve`: turn the command's flags into a running hub."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import (
    BuilderFile,
    Db,
    OfferedTeams,
    Webhook,
    parse_pairs,
    settings_for,
)


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8470,
    server_name: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A host name that clients reach the hub by."),
    ] = None,
    db: Db = None,
    replica_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Where other replicas reach this one, if not at its own address."
        ),
    ] = None,
    team: OfferedTeams = None,
    model: Annotated[
        str | None,
        typer.Option(help="The model of the hub's judge, and of a lead that forms teams."),
    ] = None,
    check: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE|none",
            help="A check for agents that are asked alone, in place of a judge.",
        ),
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A policy: rules that no team can loosen.")
    ] = None,
    builder: BuilderFile = None,
    webhook: Webhook = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate, to serve HTTPS.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
    lease_seconds: Annotated[
        float, typer.Option(min=0.5, help="How long a silent agent keeps its work.")
    ] = 15,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change one of the hub's limits.")
    ] = None,
) -> None:
    """Run a hub that agents on any machine can join.

    \b
    moothall serve --team code
    """
    from moothall.checks.entries import parse_check_flags
    from moothall.client.address import hub_url
    from moothall.config.problems import as_setup_error, require_known_keys
    from moothall.protocol.limits import HubLimits
    from moothall.server.options import ServeOptions
    from moothall.server.serve import serve
    from moothall.teams.policy_file import load_policy

    given_limits = parse_pairs(limit, "--limit")
    with as_setup_error():
        require_known_keys(given_limits, HubLimits.model_fields)
        limits = HubLimits.model_validate(given_limits)
    checks = None
    if check is not None:
        flags = [] if check == ["none"] else check
        checks = [each.terms() for each in parse_check_flags(flags, Path())]
    options = ServeOptions(
        host=host,
        port=port,
        names=server_name or (),
        replica_url=replica_url and hub_url(replica_url),
        teams=team or (),
        model=model,
        builder=builder,
        certificate=tls_cert,
        private_key=tls_key,
        limits=limits,
        lease_seconds=lease_seconds,
        checks=checks,
        policy=load_policy(policy) if policy else None,
        webhook=webhook,
    )
    serve(options, settings_for(db))
