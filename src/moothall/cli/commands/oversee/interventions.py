"""`pause`, `guide`, `remove`, `replace`, `quarantine` and `stop`: step into running work."""

from typing import Annotated

import typer

from moothall.cli.arguments import Handle, Hub, Reason, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request

Member = Annotated[str, typer.Argument(metavar="MEMBER", help="The member's handle in the room.")]
Lift = Annotated[bool, typer.Option("--lift", help="Undo it.")]


def pause(room: Room, reason: Reason = "", hub: Hub = None) -> None:
    """Stop a room's work until `resume`."""
    from moothall.protocol.requests import Pause

    send_request(Pause(room=room, reason=reason), hub)
    print(f"Room {room} is paused.")


def guide(
    room: Room,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    to: Annotated[
        str | None, typer.Option(metavar="MEMBER", help="Guide only this member.")
    ] = None,
    hub: Hub = None,
) -> None:
    """Add to the instruction of a room's later work.

    \b
    moothall guide ROOM "Use only the 2025 figures."
    """
    from moothall.protocol.requests import Guide

    send_request(Guide(room=room, text=text, to=to), hub)
    print("It applies from the next piece of work. To restart the one in hand, pause and resume.")


def remove(room: Room, member: Member, hub: Hub = None) -> None:
    """Take a member out of a room. The flow goes on as if it had failed."""
    from moothall.protocol.requests import Dismiss

    send_request(Dismiss(room=room, member=member), hub)
    print(f"{member} is out of room {room}.")


def replace(room: Room, member: Member, agent: Handle, hub: Hub = None) -> None:
    """Give a member's part to an agent on the hub."""
    from moothall.protocol.requests import Dismiss

    send_request(Dismiss(room=room, member=member, successor=agent), hub)
    print(f"{agent} now has the part of {member}.")


def quarantine(agent: Handle, reason: Reason = "", lift: Lift = False, hub: Hub = None) -> None:
    """Take all work from an agent, and hide it from search."""
    from moothall.protocol.requests import Quarantine

    send_request(Quarantine(handle=agent, reason=reason, lift=lift), hub)
    print(f"{agent} is {'out of' if lift else 'in'} quarantine.")


def stop(reason: Reason = "", lift: Lift = False, hub: Hub = None) -> None:
    """Pause every room, and open no more until `stop --lift`."""
    from moothall.protocol.requests import Stop

    stuck = send_request(Stop(reason=reason, lift=lift), hub)
    print("The stop is lifted." if lift else "Everything is stopped.")
    for room, why in stuck.items():
        print(output.sanitize(f"Room {room} stays as it was: {why}"))
