"""The team that forms itself, for a goal that comes without one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from moothall.checks.registry import checks_from
from moothall.models.spec import ModelChoice
from moothall.protocol.cards import ASK
from moothall.protocol.charter import Origin
from moothall.teams.blueprint import Blueprint


def forming(
    model: ModelChoice | None,
    checks: Sequence[str],
    folder: Path,
    redact: Sequence[str] = (),
    *,
    on_hub: bool,
) -> Blueprint:
    """On a hub it chooses among the hub's agents, and otherwise among the template's reserves."""
    blueprint = Blueprint.read(ASK, model)
    changes: dict[str, object] = {"reserves": {}} if on_hub else {"recruits": 0}
    changes["redact"] = redact
    if checks:
        changes["checks"] = checks_from(checks, folder)
    assert blueprint.origin is not None
    asked = {"checks": tuple(checks), "folder": str(folder.absolute())}
    origin = blueprint.origin.model_copy(update=asked)
    return replace(blueprint, spec=blueprint.spec.replace(**changes), text="", origin=origin)


def blueprint_from(
    origin: Origin, model: ModelChoice | None, redact: Sequence[str], *, on_hub: bool
) -> Blueprint:
    """The team of a room that was run from the command line."""
    if origin.folder is None:
        return Blueprint.read(origin.team, model or origin.model)
    return forming(model or origin.model, origin.checks, Path(origin.folder), redact, on_hub=on_hub)
