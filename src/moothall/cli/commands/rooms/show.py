"""`rooms` and `show`: list rooms, and print one."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Latest, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request, with_link

if TYPE_CHECKING:
    from moothall.protocol.views.results import Summary


def rooms(
    limit: Latest = 50,
    waiting: Annotated[
        bool, typer.Option("--waiting", help="List only the rooms that are waiting.")
    ] = False,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """List rooms, newest first."""
    from moothall.protocol.requests import ListRooms

    listed = send_request(ListRooms(limit=limit, status="waiting" if waiting else None), hub)
    if as_json:
        output.print_json(listed)
        return
    rows = [
        (
            room.room,
            output.format_time(room.opened),
            _format_status(room),
            room.team,
            output.format_cost(room.usage),
            room.goal[:60],
        )
        for room in listed
    ]
    output.print_table(("ROOM", "OPENED", "STATUS", "TEAM", "SPENT", "GOAL"), rows)


def show(
    room: Room,
    html: Annotated[
        bool, typer.Option("--html", help="Print it as one web page, to share.")
    ] = False,
    hub: Hub = None,
    as_json: AsJson = False,
) -> None:
    """Print a room's conversation, verdicts and cost."""
    from moothall.cli.display.transcript import Transcript
    from moothall.protocol.requests import ReadEvents, ReadResult

    if html:
        from moothall.server.console.shared_page import render_room_page

        # As bytes, since a changed line ending would break the hashes in the page's policy.
        sys.stdout.buffer.write(with_link(lambda link: render_room_page(link, room), hub).encode())
        return
    result = send_request(ReadResult(room=room), hub)
    if as_json:
        output.print_json(result)
        return
    transcript = Transcript(stderr=False)
    for event in send_request(ReadEvents(room=room), hub):
        transcript.show_event(event)
    transcript.show_result(result)


def _format_status(room: "Summary") -> str:
    if room.awaits:
        return f"{room.status} ({room.awaits})"
    return f"{room.status} (erased)" if room.erased else room.status
