"""`run` and `resume`."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from moothall.cli import output
from moothall.cli.arguments import AsJson, Limits, Model, Out, Room, pairs, value_or_file
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.client.client import Listener
    from moothall.protocol.results import Result


def run(
    team: Annotated[str, typer.Argument(metavar="TEAM", help="A team file or a template.")],
    goal: Annotated[str, typer.Argument(metavar="[GOAL]", show_default=False)] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="NAME=VALUE|@FILE", help="One of the team's inputs."),
    ] = None,
    file: Annotated[list[Path] | None, typer.Option(help="A further file or image.")] = None,
    after: Annotated[str | None, typer.Option(metavar="ROOM", help="Follow up on a room.")] = None,
    model: Model = None,
    budget: Limits = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Give a team a goal, and print the checked answer.

    \b
    moothall run code "Write slugify(text)" -i tests=@test_slug.py
    """
    from moothall.teams.team import Team

    loaded = Team.load(team, model=model)
    values = {name: value_or_file(value) for name, value in pairs(inputs, "-i").items()}
    limits: dict[str, Any] = pairs(budget, "--budget")
    _see_through(
        lambda listener: loaded.run(
            goal, inputs=values, files=file or (), after=after, budget=limits, on_event=listener
        ),
        out,
        as_json,
    )


def resume(
    room: Room,
    budget: Limits = None,
    force: Annotated[bool, typer.Option("--force", help="Go on with a changed team.")] = False,
    model: Model = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Carry on a room that was interrupted or ran out of budget.

    \b
    moothall resume ROOM --budget tokens=100000
    """
    from moothall.rules.decide import FINAL
    from moothall.teams.connect import connect
    from moothall.teams.past import Past
    from moothall.teams.team import Team

    limits: dict[str, Any] = pairs(budget, "--budget")

    async def carry_on(listener: "Listener") -> "Result":
        async with connect() as client:
            state = (await Past.read(client.hub, room)).state
            if state.status in FINAL:
                return await client.result(room)
        if (origin := state.charter.origin) is None:
            raise SetupError(
                f"This room was run from Python. Resume it with team.resume('{room}')."
            )
        team = Team.load(origin.team, model=model or origin.model)
        return await team.resume(room, budget=limits, force=force, on_event=listener)

    _see_through(carry_on, out, as_json)


def _see_through(
    start: Callable[["Listener"], Coroutine[None, None, "Result"]], out: Path | None, as_json: bool
) -> NoReturn:
    import asyncio
    import sys
    from contextlib import redirect_stdout

    from moothall.cli.transcript import Transcript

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
    if result.status in ("exhausted", "failed", "inconclusive"):
        more = " --budget NAME=LIMIT" if result.status == "exhausted" else ""
        transcript.note(f"Carry on with: moothall resume {result.room}{more}")
    raise typer.Exit(2 if transcript.last_cause == "setup" else 1)
