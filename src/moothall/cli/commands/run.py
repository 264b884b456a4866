"""`ask`, `run`, `reply`, `resume`, `branch` and `cancel`: set a team to work on a goal."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from moothall.cli.arguments import (
    AsJson,
    Hub,
    Limits,
    Model,
    Out,
    Room,
    TeamName,
    parse_pairs,
    parse_value_or_file,
)
from moothall.cli.follow import follow_and_exit
from moothall.cli.hub_requests import send_request
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.protocol.team.charter import Charter
    from moothall.teams.spec.loaded import LoadedTeam

Files = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="PATH", help="A further file, image or folder for the team."),
]
Workspace = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder to work on. The answer is a patch to it."),
]
AllowTestChanges = Annotated[
    bool,
    typer.Option("--allow-test-changes", help="Let authors change the workspace's own tests."),
]
After = Annotated[str | None, typer.Option(metavar="ROOM", help="Follow up on a room.")]
Force = Annotated[bool, typer.Option("--force", help="Go on although the team has changed.")]


def ask(
    goal: Annotated[str, typer.Argument(metavar="GOAL")],
    file: Files = None,
    workspace: Workspace = None,
    allow_test_changes: AllowTestChanges = False,
    after: After = None,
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
    """Give a goal without a team, and print the checked answer.

    A lead finds the agents that the goal needs, on the hub if there is one.

    \b
    moothall ask "Write a Python function slugify(text)" --check python_tests=test_slug.py
    """
    from moothall.client.address import HubAddress
    from moothall.teams.ask_team import build_ask_team
    from moothall.teams.run.options import RunOptions
    from moothall.teams.run.start import run_team

    address = HubAddress.find(hub)
    options = RunOptions(
        files=file or (),
        workspace=workspace,
        allow_test_changes=allow_test_changes,
        after=after,
        budget=_parse_limits(budget),
    )
    team = build_ask_team(model, check or (), Path(), redact or (), on_hub=address is not None)
    follow_and_exit(partial(run_team, team, goal, options, address), out, as_json)


def run(
    team: TeamName,
    goal: Annotated[str, typer.Argument(metavar="[GOAL]", show_default=False)] = "",
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", "-i", metavar="NAME=VALUE|@FILE", help="One of the team's inputs."),
    ] = None,
    file: Files = None,
    workspace: Workspace = None,
    allow_test_changes: AllowTestChanges = False,
    after: After = None,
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
    moothall run fix "Leap years are wrong" --workspace . -i test="pytest -q"
    """
    from moothall.client.address import HubAddress
    from moothall.teams.catalogue import is_hub_name
    from moothall.teams.run.options import RunOptions
    from moothall.teams.run.start import run_hub_team, run_team
    from moothall.teams.team import load_team_file

    address = HubAddress.find(hub)
    limits = _parse_limits(budget)
    values = {name: parse_value_or_file(value) for name, value in parse_pairs(inputs, "-i").items()}
    options = RunOptions(
        inputs=values,
        files=file or (),
        workspace=workspace,
        allow_test_changes=allow_test_changes,
        after=after,
        budget=limits,
    )
    if address and is_hub_name(team):
        if model or limits or sample:
            raise SetupError(f"{team} is the hub's team. Leave out --model, --budget and --sample.")
        handle = team.removeprefix("@")
        follow_and_exit(partial(run_hub_team, handle, goal, options, address), out, as_json)

    loaded = load_team_file(team, model)
    if sample:
        example = loaded.spec.sample
        if example is None:
            raise SetupError(f"{team} has no `sample`. Give it a goal and its inputs.")
        goal = goal or example.goal
        options["inputs"] = {**example.inputs, **values}
        options["files"] = file or example.files
        options["workspace"] = workspace or example.workspace
    follow_and_exit(partial(run_team, loaded, goal, options, address), out, as_json)


def reply(
    room: Room,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    hub: Hub = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Answer the question that a room is waiting on, and resume it.

    \b
    moothall reply ROOM yes
    """
    _resume_and_exit(room, hub, out, as_json, reply=text)


def resume(
    room: Room,
    budget: Limits = None,
    force: Force = False,
    model: Model = None,
    hub: Hub = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Resume a room that was interrupted or ran out of budget.

    \b
    moothall resume ROOM --budget tokens=100000
    """
    limits = _parse_limits(budget)
    _resume_and_exit(room, hub, out, as_json, limits=limits, force=force, model=model)


def branch(
    room: Room,
    guidance: Annotated[str, typer.Argument(metavar="[GUIDANCE]", show_default=False)] = "",
    at: Annotated[
        int | None,
        typer.Option(metavar="EVENT", help="By default, just before the last draft."),
    ] = None,
    model: Model = None,
    budget: Limits = None,
    force: Force = False,
    hub: Hub = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Run a new room that goes on from a point of an earlier one.

    Nothing up to that point is done or paid for again, and the earlier room stays as it is.

    \b
    moothall branch ROOM "Use no recursion" --model anthropic:claude-sonnet-5-5
    """
    from moothall.client.address import HubAddress
    from moothall.teams.run.branch import branch_room

    address = HubAddress.find(hub)
    advice = "This room was run from Python. Branch it with team.branch(…)."
    run = partial(
        branch_room,
        partial(_load_team, model=model, on_hub=address is not None, advice=advice),
        room,
        address,
        at=at,
        guidance=guidance,
        hub_model=model or "",
        limits=_parse_limits(budget),
        force=force,
    )
    follow_and_exit(run, out, as_json)


def cancel(room: Room, hub: Hub = None) -> None:
    """Stop a room for good, even while another process runs it."""
    from moothall.protocol.requests import Cancel

    send_request(Cancel(room=room), hub)
    print(f"Room {room} is cancelled.")


def _parse_limits(budget: list[str] | None) -> dict[str, Any]:
    """Return the limits as text. They become numbers when the team's budget is validated."""
    return parse_pairs(budget, "--budget")


def _resume_and_exit(
    room: str,
    hub: str | None,
    out: Path | None,
    as_json: bool,
    *,
    reply: str | None = None,
    limits: dict[str, Any] | None = None,
    force: bool = False,
    model: str | None = None,
) -> NoReturn:
    from moothall.client.address import HubAddress
    from moothall.privacy.detection.kinds import CUSTOM_PATTERNS
    from moothall.teams.run.resume import resume_room

    address = HubAddress.find(hub)

    def load_team(charter: "Charter") -> "LoadedTeam":
        advice = f"This room was run from Python. Resume it with team.resume('{room}')."
        # Only the team knows its own patterns, so a reply that they may apply to needs it first.
        if reply is not None and CUSTOM_PATTERNS not in charter.redact:
            advice = f"Your reply is recorded. {advice}"
        return _load_team(charter, model=model, on_hub=address is not None, advice=advice)

    run = partial(resume_room, load_team, room, address, reply=reply, limits=limits, force=force)
    follow_and_exit(run, out, as_json)


def _load_team(charter: "Charter", *, model: str | None, on_hub: bool, advice: str) -> "LoadedTeam":
    """Load the team of a room that a command opened. For any other, raise with the advice."""
    from moothall.teams.ask_team import load_from_origin

    if charter.origin is None:
        raise SetupError(advice)
    return load_from_origin(charter.origin, model, charter.redact, on_hub=on_hub)
