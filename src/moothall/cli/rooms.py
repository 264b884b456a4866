"""`rooms`, `show` and `cancel`."""

from typing import Annotated

import typer

from moothall.cli import output
from moothall.cli.arguments import AsJson, Hub, Room
from moothall.cli.requests import ask


def rooms(
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 50,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that wait.")] = False,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """List rooms, newest first."""
    from moothall.protocol.link import ListRooms

    listed = ask(ListRooms(limit=limit, status="waiting" if waiting else None), hub)
    if as_json:
        output.print_json(listed)
        return
    rows = [
        (
            *(room.room, output.moment(room.opened)),
            room.status + (f" ({room.awaits})" if room.awaits else " (erased)" * room.erased),
            *(room.team, output.cost(room.usage), room.goal[:60]),
        )
        for room in listed
    ]
    output.print_table(("ROOM", "OPENED", "STATUS", "TEAM", "SPENT", "GOAL"), rows)


def show(room: Room, hub: Hub = None, as_json: AsJson = False) -> None:
    """Print a room's conversation, verdicts and cost."""
    from moothall.cli.transcript import Transcript
    from moothall.protocol.link import ReadEvents, ReadResult

    result = ask(ReadResult(room=room), hub)
    if as_json:
        output.print_json(result)
        return
    transcript = Transcript(stderr=False)
    for event in ask(ReadEvents(room=room), hub):
        transcript.add(event)
    transcript.conclude(result)


def cancel(room: Room, hub: Hub = None) -> None:
    """Stop a room for good, also while another process runs it."""
    from moothall.protocol.link import Cancel

    ask(Cancel(room=room), hub)
    print(f"Room {room} is cancelled.")
