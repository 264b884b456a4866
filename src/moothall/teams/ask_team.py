"""Build the team behind `moothall ask`, whose lead finds the members that a goal needs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moothall.checks.entries import parse_check_flags
from moothall.models.spec import ModelChoice
from moothall.protocol.team.cards import DEFAULT_TEAM
from moothall.protocol.team.charter import Origin
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.team import load_team_file


def build_ask_team(
    model: ModelChoice | None,
    checks: Sequence[str],
    folder: Path,
    redact: Sequence[str] = (),
    *,
    on_hub: bool,
    keeps_reserves: bool = False,
) -> LoadedTeam:
    """Return a lead that invites the hub's agents or, without a hub, the template's reserves.

    `checks` are written as for `--check`, with paths relative to `folder`.
    """
    team = load_team_file(DEFAULT_TEAM, model)
    changes: dict[str, object] = {"redact": redact}
    if not on_hub:
        changes["recruits"] = 0
    elif not keeps_reserves:
        changes["reserves"] = {}
    if checks:
        changes["checks"] = parse_check_flags(checks, folder)
    assert team.origin is not None
    flags = {"checks": tuple(checks), "folder": str(folder.absolute())}
    origin = team.origin.model_copy(update=flags)
    return replace(team, spec=team.spec.replace(**changes), file_text="", origin=origin)


def load_from_origin(
    origin: Origin, model: ModelChoice | None, redact: Sequence[str], *, on_hub: bool
) -> LoadedTeam:
    """Load again the team of a room that `moothall run` or `moothall ask` opened."""
    model = model or origin.model
    if origin.folder is None:
        return load_team_file(origin.team, model)
    return build_ask_team(model, origin.checks, Path(origin.folder), redact, on_hub=on_hub)
