"""From a team's options to the charter that the hub holds, and the performers that stay here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from moothall import checks as stock
from moothall.agents.person import Person
from moothall.checks.check import Check
from moothall.checks.rule_based.json_schema import Output
from moothall.checks.stock_validator import StockValidator
from moothall.config.fingerprints import non_default_settings
from moothall.config.problems import as_setup_error
from moothall.formats.documents.extract import input_texts
from moothall.privacy.vault import kind_names
from moothall.protocol.log.facts import Given
from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.charter import OUTPUT_CHECK, Charter, GateCheck, Member, Origin
from moothall.protocol.values import JsonObject, digest_of, unique_name
from moothall.runtime.worker import Executor
from moothall.teams.spec.members import HubMember, LocalMember, as_member
from moothall.teams.spec.team_spec import TeamSpec

_CHEAPEST_FIRST = ("rule", "executed", "grounded", "judged", "approved")


@dataclass(frozen=True)
class CompiledTeam:
    charter: Charter
    executors: Mapping[str, Executor]


class _Seating:
    def __init__(self) -> None:
        self.members: dict[str, Member] = {}
        self.performers: dict[str, Executor] = {}

    def seat(
        self, name: str, who: LocalMember | HubMember, *, speaks: bool = False, seated: bool = True
    ) -> str:
        handle, member = handle_for(name, self.members), Member(name=name, speaks=speaks)
        if isinstance(who, HubMember):
            handle = next((h for h, m in self.members.items() if m.agent == who.hub), handle)
            own: dict[str, object] = {"agent": who.hub}
        else:
            self.performers[handle] = who
            own = {"description": who.card.search_text * speaks, "person": isinstance(who, Person)}
            own["examples"] = () if seated else who.card.examples
        self.members.setdefault(handle, member.model_copy(update={**own, "seated": seated}))
        return handle


def compile_team(
    spec: TeamSpec, inputs: Sequence[Given] | None, text: str | None, origin: Origin | None
) -> CompiledTeam:
    """For a room with these inputs; or, given None, with every check that any room might need."""
    seating, speakers, texts = _Seating(), spec.speakers, input_texts(inputs or ())
    handles = {n: seating.seat(n, who, speaks=n in speakers) for n, who in spec.agents.items()}
    for name, reserve in spec.reserves.items():
        seating.seat(name, reserve, speaks=True, seated=False)

    schema, shape = _output(spec.output)
    gate: dict[str, GateCheck] = {}
    of_step: dict[str, list[str]] = {}
    checks = [*((None, own) for own in shape), *spec.all_checks]
    for step, check in checks:
        name = check.name or spec.validator_of(check) or check.label
        name = (
            OUTPUT_CHECK
            if any(check is own for own in shape)
            else unique_name(name, {OUTPUT_CHECK, *gate}, " ")
        )
        validator = _validator(seating, handles, spec.validator_of(check), name, check)
        if check.reads is None or check.reads in texts:
            check.validate_inputs(texts)
        gate[name] = GateCheck(
            name=name,
            validator=validator,
            kind="approved" if seating.members[validator].person else check.kind,
            scope="tasks" if step else check.scope,
            hidden=check.hidden,
            reads=check.reads,
            terms=check.terms() if check.by else None,
        )
        of_step.setdefault(step or "", []).append(name)

    with as_setup_error():
        flow = spec.build_flow(handles, of_step)
        assigns = any("assign" in step.on for step in flow.steps.values())
        clerk = seating.seat("task checks", StockValidator()) if assigns else None
        parts = (*spec.agents.values(), *spec.reserves.values(), *(check for _, check in checks))
        # A template and a stock flow go by their names, since a later release may reword them.
        table = non_default_settings(flow) if spec.steps else [spec.flow, spec.pick, spec.quorum]
        prints = (part.fingerprint() for part in parts)
        chosen = spec.name if text is None else [text, table, spec.attempts, *prints]
        charter = Charter(
            team=spec.name,
            members=seating.members,
            flow=flow,
            checks=tuple(sorted(gate.values(), key=_cost)),
            task_validator=clerk,
            output=schema,
            source=digest_of([chosen, [*seating.members], [*spec.reserves], spec.redact]),
            origin=origin,
            redact=kind_names(spec.redact),
            **{name: getattr(spec, name) for name in _LIMITS},
        )
    return CompiledTeam(
        charter if inputs is None else charter.for_inputs(texts), seating.performers
    )


_LIMITS = ("attempts", "budget", "patience", "reply_seconds", "stall", "recruits")


def _validator(
    seating: _Seating, handles: Mapping[str, str], agent: str | None, name: str, check: Check
) -> str:
    if agent and isinstance(check, stock.Agent):
        return handles.get(agent) or seating.seat(agent, as_member(check.validator))
    if check.by:
        return seating.seat(check.by, HubMember(hub=check.by))
    return seating.seat(f"check {name}", check)


def _output(output: Any) -> tuple[JsonObject | None, list[Check]]:
    if output is None:
        return None, []
    if isinstance(output, dict):
        return output, [stock.JsonSchema(schema=output)]
    adapter = TypeAdapter(output)
    return adapter.json_schema(), [Output(adapter=adapter)]


def _cost(check: GateCheck) -> int:
    return _CHEAPEST_FIRST.index(check.kind)
