"""`run` and `resume`."""

from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from moothall.cli import output
from moothall.cli.arguments import AsJson, Hub, Limits, Model, Out, Room, pairs, value_or_file
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.client.client import Listener
    from moothall.protocol.charter import Charter
    from moothall.protocol.results import Result


def run(
    team: Annotated[
        str, typer.Argument(metavar="TEAM", help="A team file, a template, or a team on the hub.")
    ],
    goal: Annotated[str, typer.Argument(metavar="[GOAL]", show_default=False)] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="NAME=VALUE|@FILE", help="One of the team's inputs."),
    ] = None,
    file: Annotated[list[Path] | None, typer.Option(help="A further file or image.")] = None,
    after: Annotated[str | None, typer.Option(metavar="ROOM", help="Follow up on a room.")] = None,
    model: Model = None,
    hub: Hub = None,
    budget: Limits = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Give a team a goal, and print the checked answer.

    \b
    moothall run code "Write slugify(text)" -i tests=@test_slug.py
    """
    from moothall.client.address import Address
    from moothall.teams import catalogue, runs
    from moothall.teams.blueprint import Blueprint

    address = Address.find(hub)
    limits: dict[str, Any] = pairs(budget, "--budget")
    values = {name: value_or_file(value) for name, value in pairs(inputs, "-i").items()}
    options = runs.RunOptions(inputs=values, files=file or (), after=after, budget=limits)
    if address and catalogue.is_hub_name(team):
        if model or limits or after:
            raise SetupError(f"{team} is the hub's team. Leave out --model, --budget and --after.")
        _see_through(
            partial(runs.start, team.removeprefix("@"), goal, options, address), out, as_json
        )
    blueprint = Blueprint.read(team, model)
    _see_through(partial(runs.run, blueprint, goal, options, address), out, as_json)


def resume(
    room: Room,
    budget: Limits = None,
    force: Annotated[bool, typer.Option("--force", help="Go on with a changed team.")] = False,
    model: Model = None,
    hub: Hub = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Carry on a room that was interrupted or ran out of budget.

    \b
    moothall resume ROOM --budget tokens=100000
    """
    from moothall.client.address import Address
    from moothall.teams import runs
    from moothall.teams.blueprint import Blueprint

    def blueprint_for(charter: "Charter") -> Blueprint:
        if (origin := charter.origin) is None:
            raise SetupError(
                f"This room was run from Python. Resume it with team.resume('{room}')."
            )
        return Blueprint.read(origin.team, model or origin.model)

    limits: dict[str, Any] = pairs(budget, "--budget")
    carry_on = partial(runs.resume, blueprint_for, room, limits, force, Address.find(hub))
    _see_through(carry_on, out, as_json)


def _see_through(
    start: Callable[["Listener"], Coroutine[None, None, "Result"]], out: Path | None, as_json: bool
) -> NoReturn:
    import asyncio
    import sys
    from contextlib import redirect_stdout

    from moothall.cli.transcript import Transcript
    from moothall.rules.decide import FINAL

    if out:
        out.mkdir(parents=True, exist_ok=True)  # a bad path should fail before anything is spent
    # Stdout is for the answer, whatever the team's own functions print.
    with Transcript(stderr=True) as transcript, redirect_stdout(sys.stderr):
        try:
            result = asyncio.run(start(transcript.follow))
        except KeyboardInterrupt:
            if transcript.room:
                transcript.note(f"Interrupted. Carry on with: moothall resume {transcript.room}")
            raise typer.Exit(130) from None
        transcript.conclude(result)

    if as_json:
        output.print_json(result)
    elif result.answer is not None:
        output.print_answer(result.answer)
    if result.status == "delivered":
        if out:
            transcript.note(f"saved in {out}: {', '.join(output.save(result, out))}")
        raise typer.Exit(0)
    if result.status not in FINAL:
        more = " --budget NAME=LIMIT" if result.status == "exhausted" else ""
        transcript.note(f"Carry on with: moothall resume {result.room}{more}")
    raise typer.Exit(2 if transcript.last_cause == "setup" else 1)
