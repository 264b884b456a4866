"""`regulate` and `alerts`: watch every room for trouble, and list the alerts raised."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import (
    AsJson,
    Hub,
    Latest,
    Time,
    Webhook,
    parse_time,
)
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request


def regulate(
    rules: Annotated[str, typer.Argument(metavar="[FILE.py:NAME]", show_default=False)] = "",
    webhook: Webhook = None,
    hub: Hub = None,
) -> None:
    """Watch every room, and raise alerts.

    This needs an auditor's token. It applies the stock rules, or your own from FILE.py:NAME.
    """
    from contextlib import suppress

    from moothall.cli.signals import run_until_stopped
    from moothall.client.address import HubAddress
    from moothall.config.user_code import load_object
    from moothall.protocol.team.policy import STOCK_RULES
    from moothall.protocol.values import as_list
    from moothall.regulator.watch import regulate

    chosen = as_list(load_object(rules, Path())) if rules else STOCK_RULES
    with suppress(KeyboardInterrupt):
        run_until_stopped(regulate(chosen, HubAddress.find(hub), webhook))


def alerts(
    since: Time = None, limit: Latest = 100, hub: Hub = None, as_json: AsJson = False
) -> None:
    """List the alerts that regulators have raised."""
    from moothall.protocol.log.oversight import Alerted
    from moothall.protocol.requests import Audit

    search = Audit(room="hub", kinds=("alerted",), since=parse_time(since) or 0, limit=limit)
    events = send_request(search, hub).events
    raised = [(event.time, event.fact) for event in events if isinstance(event.fact, Alerted)]
    if as_json:
        output.print_json([{"time": time, **dict(alert)} for time, alert in raised])
        return
    rows = [
        (
            output.format_time(time),
            alert.room,
            alert.rule,
            alert.agent or alert.member or "",
            alert.response,
            alert.text,
        )
        for time, alert in raised
    ]
    output.print_table(("TIME", "ROOM", "RULE", "AGENT", "RESPONSE", "WHAT"), rows)
