"""From a team's options to the charter that the hub holds, and the performers that stay here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from moothall import checks as stock
from moothall.checks.check import Check
from moothall.checks.shape import Output
from moothall.client.crew import Performer
from moothall.protocol.cards import handle_for
from moothall.protocol.charter import OUTPUT, Charter, GateCheck, Member, Origin
from moothall.protocol.facts import Given
from moothall.protocol.values import JsonObject, digest_of
from moothall.reading.problems import plainly
from moothall.reading.text import texts_of
from moothall.rules.flows import FLOWS
from moothall.teams.members import OnHub, as_member
from moothall.teams.spec import TeamSpec

_CHEAPEST_FIRST = ("rule", "executed", "grounded", "judged", "approved")


@dataclass(frozen=True)
class Lineup:
    charter: Charter
    performers: Mapping[str, Performer]


def line_up(
    spec: TeamSpec, inputs: Sequence[Given] | None, text: str, origin: Origin | None
) -> Lineup:
    """For a room with these inputs; or, given None, with every check that any room might need."""
    members: dict[str, Member] = {}
    performers: dict[str, Performer] = {}

    def seat(name: str, member: Performer | OnHub) -> str:
        handle = handle_for(name, members)
        if not isinstance(member, OnHub):
            members[handle], performers[handle] = Member(name=name), member
            return handle
        handle = next((h for h, m in members.items() if m.agent == member.hub), handle)
        members.setdefault(handle, Member(name=name, agent=member.hub))
        return handle

    handles = {name: seat(name, agent) for name, agent in spec.agents.items()}
    schema, shape = _output(spec.output)
    gate: dict[str, GateCheck] = {}
    texts = texts_of(inputs or ())
    for check, validator in _in_order(spec, shape):
        name = check.name or validator or check.label
        name = OUTPUT if any(check is own for own in shape) else _unused(name, {OUTPUT, *gate})
        if isinstance(check, stock.Agent):
            handle = handles.get(validator) or seat(validator, as_member(check.validator))
        elif check.by:
            handle = seat(check.by, OnHub(hub=check.by))
        else:
            handle = seat(f"check {name}", check)
        if check.reads is None or check.reads in texts:
            check.vet(texts)
        gate[name] = GateCheck(
            name=name,
            validator=handle,
            kind=check.kind,
            hidden=check.hidden,
            reads=check.reads,
            terms=check.terms() if check.by else None,
        )

    parts = (*spec.agents.values(), *shape, *spec.checks)
    source = [text, list(spec.agents), spec.flow, spec.attempts, [p.fingerprint() for p in parts]]
    with plainly():
        charter = Charter(
            team=spec.name,
            members=members,
            flow=FLOWS[spec.flow]([handles[name] for name in spec.speakers]),
            checks=tuple(gate.values()),
            attempts=spec.attempts,
            budget=spec.budget,
            patience=spec.patience,
            output=schema,
            source=digest_of(source),
            origin=origin,
        )
    return Lineup(charter if inputs is None else charter.for_inputs(texts), performers)


def _output(output: Any) -> tuple[JsonObject | None, list[Check]]:
    if output is None:
        return None, []
    if isinstance(output, dict):
        return output, [stock.JsonSchema(output)]
    adapter = TypeAdapter(output)
    return adapter.json_schema(), [Output(adapter)]


def _in_order(spec: TeamSpec, shape: Sequence[Check]) -> list[tuple[Check, str]]:
    """The checks, cheapest first, each with the name of its validator if that is an agent."""
    named = [(check, spec.validators.get(place, "")) for place, check in enumerate(spec.checks)]
    named.sort(key=lambda pair: _CHEAPEST_FIRST.index(pair[0].kind))
    return [*((check, "") for check in shape), *named]


def _unused(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name} {count}" for count in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)
