"""`apply`: verify a room's delivered change, show it, and apply it to the user's folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import Hub, Room
from moothall.cli.display import output

if TYPE_CHECKING:
    from moothall.protocol.log.receipts import Receipt
    from moothall.workspace.apply import Application


def apply(
    room: Room,
    workspace: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to change. By default, the room's own."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the change.")] = False,
    hub: Hub = None,
) -> None:
    """Apply a room's checked change to your folder.

    It verifies the receipt and prints the change. If you have since changed any of the same files,
    it applies nothing.
    """
    from moothall.cli.signals import run_until_stopped
    from moothall.client.address import HubAddress
    from moothall.teams.run.delivered_change import open_delivered_change

    async def show_and_apply() -> None:
        async with open_delivered_change(room, workspace, HubAddress.find(hub)) as change:
            _show(*change)
            if not dry_run:
                change.application.carry_out()
            verb = "Would change" if dry_run else "Changed"
            files = _count_files(len(change.application.changes))
            _note(f"{verb} {files} in {change.application.folder}.")

    run_until_stopped(show_and_apply())


def _show(receipts: list["Receipt"], application: "Application") -> None:
    from moothall.cli.display.receipts import describe_receipt

    print(output.sanitize(application.diff), end="", flush=True)
    for receipt in receipts:
        _note(f"The receipt of room {receipt.room} is signed by {receipt.key}.")
        for line in describe_receipt(receipt):
            _note(line)
    if others := application.changed_since:
        _note(
            f"The checks did not see your later changes to {_count_files(len(others))}: "
            f"{', '.join(others):.300}"
        )


def _count_files(count: int) -> str:
    return "1 file" if count == 1 else f"{count} files"


def _note(line: str) -> None:
    print(output.single_line(line), file=sys.stderr)
