"""`audit`: search all logs, or print who answers for one room."""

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
        str | None,
        typer.Option(metavar="NAME", help="Only events by this agent, member or token's owner."),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only events of this kind, such as judged or acted."),
    ] = None,
    since: Time = None,
    until: Time = None,
    limit: Latest = 100,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Search all events, or say who answers for a room.

    The second is what it does when given a room and no filter.

    \b
    moothall audit --agent coder --kind acted --since 2h
    moothall audit ROOM
    """
    from moothall.cli.display.event_lines import describe_event
    from moothall.protocol.requests import Audit, ReadAccount

    has_filter = agent or kind or since or until
    # The hub's own log and teams' stores are logs too, but they have no account.
    if room and not room.startswith(("hub", "team:")) and not has_filter:
        account = send_request(ReadAccount(room=room), hub)
        if as_json:
            output.print_json(account)
        else:
            _print_account(account)
        return
    search = Audit(
        room=room,
        actor=agent and agent.removeprefix("@"),
        kinds=tuple(kind or ()),
        since=parse_time(since) or 0,
        until=parse_time(until),
        limit=limit,
    )
    events = send_request(search, hub).events
    if as_json:
        output.print_json(events)
        return
    rows = []
    for event in events:
        line = describe_event(event)
        time = output.format_time(event.time)
        what = line.title if line else ""
        rows.append((time, event.room, str(event.seq), event.actor, event.kind, what))
    output.print_table(("TIME", "ROOM", "SEQ", "ACTOR", "KIND", "WHAT"), rows)


def _print_account(account: "Account") -> None:
    """Print three tables: the members' contributions, the verdicts, and people's interventions."""
    by = f", written by {account.author}" if account.author else ""
    head = f"{account.asker} asked the team {account.team}. The room is {account.status}{by}."
    print(output.sanitize(head), f"It cost {output.format_cost(account.usage)}.\n")
    output.print_table(
        ("MEMBER", "AGENT", "OWNER", "MESSAGES", "DRAFTS", "PASSED", "TOOLS", "MODELS", "SPENT"),
        [
            (
                part.member,
                part.agent or "-",
                part.owner,
                str(part.messages),
                _format_list(part.drafts),
                _format_list(part.passed),
                _format_list(part.tools),
                _format_list(part.models),
                output.format_cost(part.usage),
            )
            for part in account.contributions
        ],
    )
    print()
    output.print_table(
        ("CHECK", "OUTCOME", "EVIDENCE", "VALIDATOR", "OWNER", "INDEPENDENCE"),
        [
            (each.check, each.outcome, each.kind, each.validator, each.owner, each.independence)
            for each in account.verdicts
        ],
    )
    print()
    output.print_table(
        ("TIME", "BY", "DID"),
        [(output.format_time(deed.time), deed.by, deed.what) for deed in account.deeds],
    )
    for part in account.contributions:
        for child in part.children:
            print(f"{part.member} opened a child room. See: moothall audit {child}")


def _format_list(items: Sequence[object]) -> str:
    return ", ".join(map(str, items)) or "-"
