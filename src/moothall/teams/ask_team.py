"""The team that forms itself, for a goal that comes without one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moothall.checks.registry import parse_check_flags
from moothall.models.spec import ModelChoice
from moothall.protocol.team.cards import DEFAULT_TEAM
from moothall.protocol.team.charter import Origin
from moothall.teams.spec.loaded import LoadedTeam


def build_ask_team(
    model: ModelChoice | None,
    checks: Sequence[str],
    folder: Path,
    redact: Sequence[str] = (),
    *,
    on_hub: bool,
) -> LoadedTeam:
    """On a hub it chooses among the hub's agents, and otherwise among the template's reserves."""
    blueprint = LoadedTeam.read(DEFAULT_TEAM, model)
    changes: dict[str, object] = {"reserves": {}} if on_hub else {"recruits": 0}
    changes["redact"] = redact
    if checks:
        changes["checks"] = parse_check_flags(checks, folder)
    assert blueprint.origin is not None
    asked = {"checks": tuple(checks), "folder": str(folder.absolute())}
    origin = blueprint.origin.model_copy(update=asked)
    return replace(blueprint, spec=blueprint.spec.replace(**changes), file_text="", origin=origin)


def load_from_origin(
    origin: Origin, model: ModelChoice | None, redact: Sequence[str], *, on_hub: bool
) -> LoadedTeam:
    """The team of a room that was run from the command line."""
    if origin.folder is None:
        return LoadedTeam.read(origin.team, model or origin.model)
    return build_ask_team(
        model or origin.model, origin.checks, Path(origin.folder), redact, on_hub=on_hub
    )
