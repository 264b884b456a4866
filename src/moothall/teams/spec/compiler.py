"""Compile a team's options into the charter for the hub, and the executors that stay here."""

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
from moothall.protocol.team.flow import Flow
from moothall.protocol.values import JsonObject, digest_of, unique_name
from moothall.runtime.executor import Executor
from moothall.teams.spec.members import HubMember, LocalMember, as_member
from moothall.teams.spec.team_spec import TeamSpec

_CHEAPEST_FIRST = ("rule", "executed", "grounded", "agreed", "judged", "approved")
_COPIED_OPTIONS = (
    "attempts",
    "min_score",
    "budget",
    "patience",
    "reply_seconds",
    "stall",
    "recruits",
)


@dataclass(frozen=True)
class CompiledTeam:
    """The two halves of a team. Code and keys are only ever in the second."""

    charter: Charter
    """What the hub records: the members, the flow, the checks and the limits."""
    executors: Mapping[str, Executor]
    """By handle, what does each local member's work."""


def compile_team(
    spec: TeamSpec, inputs: Sequence[Given] | None, file_text: str | None, origin: Origin | None
) -> CompiledTeam:
    """Compile a team for these inputs or, given None, with every check that any room may need."""
    roster = _Roster(spec)
    texts = input_texts(inputs or ())
    schema, output_check = _compile_output(spec.output)
    checks = [(None, output_check), *spec.all_checks] if output_check else spec.all_checks

    gate: dict[str, GateCheck] = {}
    checks_of_step: dict[str, list[str]] = {}
    for step, check in checks:
        name = OUTPUT_CHECK
        if check is not output_check:
            wanted = check.name or spec.validator_of(check) or check.label
            name = unique_name(wanted, {OUTPUT_CHECK, *gate}, " ")
        validator = roster.add_validator(check, name)
        if check.reads is None or check.reads in texts:
            check.validate_inputs(texts)
        gate[name] = GateCheck(
            name=name,
            validator=validator,
            kind="approved" if roster.members[validator].person else check.kind,
            scope="tasks" if step else check.scope,
            hidden=check.hidden,
            reads=check.reads,
            terms=check.terms() if check.by else None,
        )
        checks_of_step.setdefault(step or "", []).append(name)

    with as_setup_error():
        flow = spec.build_flow(roster.handles, checks_of_step)
        assigns_tasks = any("assign" in step.on for step in flow.steps.values())
        task_validator = roster.add("task checks", StockValidator()) if assigns_tasks else None
        behaviour = _describe_behaviour(spec, file_text, flow, [check for _, check in checks])
        charter = Charter(
            team=spec.name,
            members=roster.members,
            flow=flow,
            checks=tuple(sorted(gate.values(), key=lambda c: _CHEAPEST_FIRST.index(c.kind))),
            task_validator=task_validator,
            output=schema,
            source=digest_of([behaviour, [*roster.members], [*spec.reserves], spec.redact]),
            origin=origin,
            redact=kind_names(spec.redact),
            **{option: getattr(spec, option) for option in _COPIED_OPTIONS},
        )
    return CompiledTeam(charter if inputs is None else charter.for_inputs(texts), roster.executors)


class _Roster:
    """Gives each member a handle. It starts with the team's agents and its reserves."""

    def __init__(self, spec: TeamSpec) -> None:
        self._spec = spec
        self.members: dict[str, Member] = {}
        self.executors: dict[str, Executor] = {}
        speakers = spec.speakers
        self.handles = {
            name: self.add(name, agent, speaks=name in speakers)
            for name, agent in spec.agents.items()
        }
        """Those of the team's `agents`, by display name."""
        for name, reserve in spec.reserves.items():
            self.add(name, reserve, speaks=True, seated=False)

    def add(
        self, name: str, who: LocalMember | HubMember, *, speaks: bool = False, seated: bool = True
    ) -> str:
        """Add a member, and return its handle. An agent on the hub is added only once."""
        handle = handle_for(name, self.members)
        details: dict[str, object]
        if isinstance(who, HubMember):
            for known_handle, known in self.members.items():
                if known.agent == who.hub:
                    return known_handle
            details = {"agent": who.hub}
        else:
            self.executors[handle] = who
            details = {
                "description": who.card.search_text if speaks else "",
                "person": isinstance(who, Person),
                "examples": () if seated else who.card.examples,
            }
        member = Member(name=name, speaks=speaks, seated=seated)
        self.members[handle] = member.model_copy(update=details)
        return handle

    def add_validator(self, check: Check, check_name: str) -> str:
        """Return the handle of the member that runs this check, adding the member if it is new."""
        agent_name = self._spec.validator_of(check)
        if agent_name and isinstance(check, stock.Agent):
            return self.handles.get(agent_name) or self.add(agent_name, as_member(check.validator))
        if check.by:
            return self.add(check.by, HubMember(hub=check.by))
        return self.add(f"check {check_name}", check)


def _compile_output(output: Any) -> tuple[JsonObject | None, Check | None]:
    """Return the JSON Schema of the option `output`, and the check that enforces it."""
    if output is None:
        return None, None
    if isinstance(output, dict):
        return output, stock.JsonSchema(schema=output)
    adapter = TypeAdapter(output)
    return adapter.json_schema(), Output(adapter=adapter)


def _describe_behaviour(
    spec: TeamSpec, file_text: str | None, flow: Flow, checks: Sequence[Check]
) -> object:
    """Return what must be unchanged for a room to be resumed. Logs store a digest of it.

    A template and a stock flow go by their names, since a later release may reword them.
    """
    if file_text is None:
        return spec.name
    table = non_default_settings(flow) if spec.steps else [spec.flow, spec.pick, spec.quorum]
    parts = (*spec.agents.values(), *spec.reserves.values(), *checks)
    return [file_text, table, spec.attempts, *(part.fingerprint() for part in parts)]
