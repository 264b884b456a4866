"""`ask`, `run`, `resume` and `reply`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moothall.cli.arguments import (
    AsJson,
    Hub,
    Limits,
    Model,
    Out,
    Room,
    parse_pairs,
    parse_value_or_file,
)
from moothall.cli.follow import follow_and_exit
from moothall.cli.hub_requests import send_request
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.protocol.team.charter import Charter

Files = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="PATH", help="A further file, image or folder."),
]


def ask(
    goal: Annotated[str, typer.Argument(metavar="GOAL")],
    file: Files = None,
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A check for the answer, in place of a judge."),
    ] = None,
    redact: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Replace each email, phone, card, bank or secret."),
    ] = None,
    model: Model = None,
    hub: Hub = None,
    budget: Limits = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Give a goal and nothing else. A lead finds the agents for it, on the hub if there is one.

    \b
    moothall ask "Write a Python function slugify(text)" --check python_tests=test_slug.py
    """
    from moothall.client.address import HubAddress
    from moothall.teams.ask_team import build_ask_team
    from moothall.teams.run import start
    from moothall.teams.run.options import RunOptions

    address = HubAddress.find(hub)
    limits: dict[str, Any] = parse_pairs(budget, "--budget")
    blueprint = build_ask_team(model, check or (), Path(), redact or (), on_hub=address is not None)
    options = RunOptions(files=file or (), budget=limits)
    follow_and_exit(partial(start.run_team, blueprint, goal, options, address), out, as_json)


def run(
    team: Annotated[
        str,
        typer.Argument(
            metavar="TEAM", help="A team file or its folder, a template, or a team on the hub."
        ),
    ],
    goal: Annotated[str, typer.Argument(metavar="[GOAL]", show_default=False)] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="NAME=VALUE|@FILE", help="One of the team's inputs."),
    ] = None,
    file: Files = None,
    after: Annotated[str | None, typer.Option(metavar="ROOM", help="Follow up on a room.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Use the team's sample input.")] = False,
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
    from moothall.client.address import HubAddress
    from moothall.teams import catalogue
    from moothall.teams.run import start
    from moothall.teams.run.options import RunOptions
    from moothall.teams.team import load_team_file

    address = HubAddress.find(hub)
    limits: dict[str, Any] = parse_pairs(budget, "--budget")
    values = {name: parse_value_or_file(value) for name, value in parse_pairs(inputs, "-i").items()}
    options = RunOptions(inputs=values, files=file or (), after=after, budget=limits)
    if address and catalogue.is_hub_name(team):
        if model or limits or after or sample:
            raise SetupError(
                f"{team} is the hub's team. Leave out --model, --budget, --after and --sample."
            )
        follow_and_exit(
            partial(start.run_hub_team, team.removeprefix("@"), goal, options, address),
            out,
            as_json,
        )
    blueprint = load_team_file(team, model)
    if sample:
        if (shipped := blueprint.spec.sample) is None:
            raise SetupError(f"{team} has no `sample`. Give it a goal and its inputs.")
        goal, options["inputs"] = goal or shipped.goal, {**shipped.inputs, **values}
        options["files"] = file or shipped.files
    follow_and_exit(partial(start.run_team, blueprint, goal, options, address), out, as_json)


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
    _carry_on(room, parse_pairs(budget, "--budget"), force, None, model, hub, out, as_json)


def reply(
    room: Room,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    hub: Hub = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Answer the question that a room is waiting on, and carry it on.

    \b
    moothall reply ROOM yes
    """
    _carry_on(room, {}, False, text, None, hub, out, as_json)


def _carry_on(
    room: str,
    limits: dict[str, Any],
    force: bool,
    text: str | None,
    model: str | None,
    hub: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    from moothall.client.address import HubAddress
    from moothall.privacy.detection.kinds import CUSTOM_PATTERNS
    from moothall.teams.ask_team import load_from_origin
    from moothall.teams.run.resume import resume_room
    from moothall.teams.spec.loaded import LoadedTeam

    address = HubAddress.find(hub)

    def blueprint_for(charter: "Charter") -> LoadedTeam:
        if charter.origin is None:
            kept = (
                ""
                if text is None or CUSTOM_PATTERNS in charter.redact
                else "Your reply is recorded. "
            )
            raise SetupError(
                f"{kept}This room was run from Python. Resume it with team.resume('{room}')."
            )
        return load_from_origin(charter.origin, model, charter.redact, on_hub=address is not None)

    carry_on = partial(
        resume_room, blueprint_for, room, address, reply=text, limits=limits, force=force
    )
    follow_and_exit(carry_on, out, as_json)


def cancel(room: Room, hub: Hub = None) -> None:
    """Stop a room for good, also while another process runs it."""
    from moothall.protocol.requests import Cancel

    send_request(Cancel(room=room), hub)
    print(f"Room {room} is cancelled.")
