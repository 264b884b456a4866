"""`audit` and `alerts`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Latest, Time, parse_time
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request

if TYPE_CHECKING:
    from moothall.protocol.views.results import Account


def audit(
    room: Annotated[str | None, typer.Argument(metavar="[ROOM]", show_default=False)] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="An agent, a member or a token's name.")
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Such as judged or acted.")
    ] = None,
    since: Time = None,
    until: Time = None,
    limit: Latest = 100,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Search all events. Given a room alone, say who answers for it.

    \b
    moothall audit --agent coder --kind acted --since 2h
    moothall audit ROOM
    """
    from moothall.cli.display.event_lines import describe_event
    from moothall.protocol.requests import Audit, ReadAccount

    if room and not room.startswith(("hub", "team:")) and not (agent or kind or since or until):
        account = send_request(ReadAccount(room=room), hub)
        (output.print_json if as_json else _print_account)(account)
        return
    wanted = Audit(
        room=room,
        actor=agent and agent.removeprefix("@"),
        kinds=tuple(kind or ()),
        since=parse_time(since) or 0,
        until=parse_time(until),
        limit=limit,
    )
    events = send_request(wanted, hub).events
    if as_json:
        output.print_json(events)
        return
    rows = [
        (
            output.format_time(e.time),
            e.room,
            str(e.seq),
            e.actor,
            e.kind,
            line.title if line else "",
        )
        for e in events
        for line in [describe_event(e)]
    ]
    output.print_table(("TIME", "ROOM", "SEQ", "ACTOR", "KIND", "WHAT"), rows)


def _print_account(account: "Account") -> None:
    def names(items: Sequence[object]) -> str:
        return ", ".join(map(str, items)) or "-"

    by = f", written by {account.author}" if account.author else ""
    head = f"{account.asker} asked the team {account.team}. The room is {account.status}{by}."
    print(output.sanitize(head), f"It cost {output.format_cost(account.usage)}.\n")
    output.print_table(
        ("MEMBER", "AGENT", "OWNER", "MESSAGES", "DRAFTS", "PASSED", "TOOLS", "MODELS", "SPENT"),
        [
            (
                *(c.member, c.agent or "-", c.owner, str(c.messages)),
                *(names(c.drafts), names(c.passed), names(c.tools), names(c.models)),
                output.format_cost(c.usage),
            )
            for c in account.contributions
        ],
    )
    print()
    output.print_table(
        ("CHECK", "OUTCOME", "EVIDENCE", "VALIDATOR", "OWNER", "INDEPENDENCE"),
        [
            (v.check, v.outcome, v.kind, v.validator, v.owner, v.independence)
            for v in account.verdicts
        ],
    )
    print()
    output.print_table(
        ("TIME", "BY", "DID"), [(output.format_time(d.time), d.by, d.what) for d in account.deeds]
    )
    for contribution in account.contributions:
        for child in contribution.children:
            print(f"{contribution.member} opened a child room. See: moothall audit {child}")
