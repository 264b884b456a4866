"""`case` and `dataset`: turn past rooms into cases for evals, or into training data."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from moothall.cli.arguments import Hub, Room
from moothall.cli.hub_requests import with_link
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.privacy.detection.kinds import RedactionKind
    from moothall.protocol.link import Link


def case(
    room: Room,
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A .jsonl file to add it to.")],
    expected: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="The expected answer. By default, the one that was delivered."
        ),
    ] = None,
    hub: Hub = None,
) -> None:
    """Save a room, with its inputs and files, as a case for `eval`."""
    from moothall.evals.cases.from_room import save_room_as_case

    saved = with_link(lambda link: save_room_as_case(link, room, cases, expected), hub)
    advice = "" if "expected" in saved else " It delivered nothing, so add its `expected`."
    print(f"Room {room} is a case in {cases}.{advice}")


def dataset(
    kind: Annotated[Literal["chat", "preferences"], typer.Argument(metavar="chat|preferences")],
    rooms: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ROOM]...", help="By default, all rooms that delivered."),
    ] = None,
    team: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this team's rooms.")
    ] = None,
    redact: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND|NAME=REGEX",
            help="Redact only these stock kinds, or `none`; or add a pattern.",
        ),
    ] = None,
    hub: Hub = None,
) -> None:
    """Print rooms as redacted training data, in JSON Lines.

    \b
    moothall dataset chat --team slug > chats.jsonl
    """
    from moothall.client.room_log import RoomLog
    from moothall.evals import training_data

    if rooms and team:
        raise SetupError("Name either rooms or a --team.")
    redactor = training_data.build_one_way_redactor(_parse_redact_flags(redact or []))
    examples = training_data.chat_examples if kind == "chat" else training_data.preference_examples

    async def export(link: "Link") -> None:
        chosen = dict.fromkeys(rooms or await training_data.list_delivered_rooms(link, team))
        written = 0
        for room in chosen:
            log = await RoomLog.find(link, room)
            if log is None:
                raise SetupError(f"Room {room} is unknown, erased or not yours. Leave it out.")
            async for example in examples(link, log):
                print(await training_data.format_example(example, redactor))
                written += 1
        print(f"{written} examples from {len(chosen)} rooms.", file=sys.stderr)

    with_link(export, hub)


def _parse_redact_flags(flags: list[str]) -> "list[RedactionKind]":
    """Return the stock kinds that are named, or all if none is, and then the user's patterns."""
    from moothall.privacy.detection.kinds import parse_kinds

    patterns = [dict([flag.split("=", 1)]) for flag in flags if "=" in flag]
    names = [flag for flag in flags if "=" not in flag]
    try:
        stock = parse_kinds([name for name in names if name != "none"] if names else True)
        return [*stock, *parse_kinds(patterns)]
    except ValueError as error:
        raise SetupError(str(error)) from None
