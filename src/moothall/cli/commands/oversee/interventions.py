"""Stepping into one room: `pause`, `guide`, `remove`, `replace` and `approve`."""

from typing import Annotated

import typer

from moothall.cli.arguments import Handle, Hub, Reason, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request
from moothall.errors import SetupError

Member = Annotated[str, typer.Argument(metavar="MEMBER", help="Its handle in the room.")]


def pause(room: Room, reason: Reason = "", hub: Hub = None) -> None:
    """Stop a room's work until `resume`."""
    from moothall.protocol.requests import Pause

    send_request(Pause(room=room, reason=reason), hub)
    print(f"Room {room} is paused.")


def guide(
    room: Room,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    to: Annotated[str | None, typer.Option(metavar="MEMBER", help="Only this one's.")] = None,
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


def approve(
    room: Room,
    question: Annotated[
        int | None, typer.Argument(metavar="[QUESTION]", show_default=False)
    ] = None,
    no: Annotated[str | None, typer.Option(metavar="REASON", help="Refuse it instead.")] = None,
    hub: Hub = None,
) -> None:
    """Approve what the policy holds back. Without a question's number, only show what that is.

    \b
    moothall approve ROOM
    moothall approve ROOM 1
    """
    from moothall.protocol.requests import Approve, ReadResult

    if question is not None:
        send_request(Approve(room=room, question=question, approves=no is None, text=no or ""), hub)
        print(f"Your {'approval' if no is None else 'refusal'} is recorded.")
        return
    if not (held := [q for q in send_request(ReadResult(room=room), hub).questions if q.approvers]):
        raise SetupError(
            f"Nothing in room {room} needs approval. `moothall show` says how it stands."
        )
    for asked in held:
        so_far = f" Approved so far by {', '.join(asked.approved_by)}." * bool(asked.approved_by)
        print(f"Question {asked.number} needs {asked.approvers}.{so_far}")
        print(*(f"    {line}" for line in output.sanitize(asked.text).splitlines()), sep="\n")
        print(f"Nothing is recorded yet. Run: moothall approve {room} {asked.number} [--no REASON]")
    raise typer.Exit(3)
