"""`case` and `dataset`: what past rooms are good for."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from moothall.cli.arguments import Hub, Room
from moothall.cli.hub_requests import with_link
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.protocol.link import Link


def case(
    room: Room,
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A .jsonl file to add it to.")],
    expected: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By default, the answer that it delivered.")
    ] = None,
    hub: Hub = None,
) -> None:
    """Save a room, with its inputs and files, as a case for `eval`."""
    from moothall.evals.cases.from_room import save_room_as_case

    kept = with_link(lambda link: save_room_as_case(link, room, cases, expected), hub)
    lacking = " It delivered nothing, so add its `expected`." * ("expected" not in kept)
    print(f"Room {room} is a case in {cases}.{lacking}")


def dataset(
    kind: Annotated[Literal["chat", "preferences"], typer.Argument(metavar="chat|preferences")],
    rooms: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ROOM]...", help="By default, all that delivered."),
    ] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Only this team's.")] = None,
    redact: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND|NAME=REGEX", help="Only these stock kinds, or none; a pattern."),
    ] = None,
    hub: Hub = None,
) -> None:
    """Print rooms as redacted training data, in JSON Lines.

    \b
    moothall dataset chat --team slug > chats.jsonl
    """
    from moothall.evals import history, training_data
    from moothall.privacy.detection.kinds import parse_kinds

    if rooms and team:
        raise SetupError("Name either rooms or a --team.")
    own = [dict([kind.split("=", 1)]) for kind in redact or () if "=" in kind]
    stock = [kind for kind in redact or () if "=" not in kind]
    try:
        usual = parse_kinds([kind for kind in stock if kind != "none"] if stock else True)
        redactor = training_data.build_one_way_redactor([*usual, *parse_kinds(own)])
    except ValueError as error:
        raise SetupError(str(error)) from None
    examples = training_data.chat_examples if kind == "chat" else training_data.preference_examples

    async def export(link: "Link") -> None:
        chosen, written = (
            list(dict.fromkeys(rooms or await training_data.list_delivered_rooms(link, team))),
            0,
        )
        for room in chosen:
            if not (events := await history.readable(link, room)):
                raise SetupError(f"Room {room} is unknown, erased or not yours. Leave it out.")
            async for example in examples(link, events):
                print(await training_data.format_example(example, redactor))
                written += 1
        print(f"{written} examples from {len(chosen)} rooms.", file=sys.stderr)

    with_link(export, hub)
