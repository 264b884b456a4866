"""From a team's options to the charter that the hub holds, and the performers that stay here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from moothall import checks as stock
from moothall.checks.check import Check
from moothall.checks.shape import Output
from moothall.client.crew import Performer
from moothall.errors import SetupError
from moothall.protocol.cards import handle_for
from moothall.protocol.charter import OUTPUT, Charter, GateCheck, Member, Origin
from moothall.protocol.facts import Given
from moothall.protocol.values import JsonObject, digest_of
from moothall.reading.text import texts_of
from moothall.rules.flows import FLOWS
from moothall.teams.members import as_teammate
from moothall.teams.spec import TeamSpec

_CHEAPEST_FIRST = ("rule", "executed", "grounded", "judged", "approved")


@dataclass(frozen=True)
class Lineup:
    charter: Charter
    performers: Mapping[str, Performer]


def line_up(spec: TeamSpec, inputs: Sequence[Given], text: str, origin: Origin | None) -> Lineup:
    """`text` is the team file's, if there is one."""
    members: dict[str, Member] = {}
    performers: dict[str, Performer] = {}

    def seat(name: str, performer: Performer) -> str:
        handle = handle_for(name, members)
        members[handle], performers[handle] = Member(name=name), performer
        return handle

    handles = {name: seat(name, agent) for name, agent in spec.agents.items()}
    schema, shape = _output(spec.output)
    gate: dict[str, GateCheck] = {}
    for check, validator in _applicable(spec, shape, texts_of(inputs)):
        name = check.name or validator or check.label
        name = OUTPUT if any(check is own for own in shape) else _unused(name, {OUTPUT, *gate})
        if not isinstance(check, stock.Agent):
            handle = seat(f"check {name}", check)
        else:
            handle = handles.get(validator) or seat(validator, as_teammate(check.validator))
        gate[name] = GateCheck(name=name, validator=handle, kind=check.kind, hidden=check.hidden)

    parts = (*spec.agents.values(), *shape, *spec.checks)
    source = [text, list(spec.agents), spec.flow, spec.attempts, [p.fingerprint() for p in parts]]
    charter = Charter(
        team=spec.name,
        members=members,
        flow=FLOWS[spec.flow]([handles[name] for name in spec.speakers]),
        checks=tuple(gate.values()),
        attempts=spec.attempts,
        budget=spec.budget,
        output=schema,
        source=digest_of(source),
        origin=origin,
    )
    return Lineup(charter, performers)


def _output(output: Any) -> tuple[JsonObject | None, list[Check]]:
    if output is None:
        return None, []
    if isinstance(output, dict):
        return output, [stock.JsonSchema(output)]
    adapter = TypeAdapter(output)
    return adapter.json_schema(), [Output(adapter)]


def _applicable(
    spec: TeamSpec, shape: Sequence[Check], texts: Mapping[str, str]
) -> list[tuple[Check, str]]:
    """The checks for a room with these inputs, each with its validator if that is an agent."""
    chosen = [
        (check, spec.validators.get(position, ""))
        for position, check in enumerate(spec.checks)
        if check.reads is None or check.reads in texts
    ]
    if spec.checks and not chosen:
        raise SetupError(
            f"Nothing would check the answer. Give the input '{spec.checks[0].reads}'."
        )
    for check, _ in chosen:
        check.vet(texts)
    chosen.sort(key=lambda pair: _CHEAPEST_FIRST.index(pair[0].kind))
    return [*((check, "") for check in shape), *chosen]


def _unused(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name} {count}" for count in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
