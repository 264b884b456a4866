"""Cut the team file's JSON Schema down to the builder's forms, with the operator's offers in it."""

from collections.abc import Iterable, Mapping
from typing import Any

from moothall.agents.strategies.entries import STRATEGIES
from moothall.builder.files import vocabulary as allowed
from moothall.builder.offer import BuilderOffer
from moothall.builder.views import Form, Forms
from moothall.checks.entries import CHECKS
from moothall.config.options import Options
from moothall.protocol.log.directory import Input
from moothall.protocol.team.cards import STOCK_VALIDATOR
from moothall.protocol.work.spending import Budget
from moothall.teams.spec.graph import StepSpec
from moothall.teams.spec.json_schema import schema_as_written
from moothall.teams.spec.members import MEMBER_KINDS
from moothall.teams.spec.team_spec import TeamSpec
from moothall.tools.entries import TOOLS

_HAVE_FORMS_OF_THEIR_OWN = frozenset(
    {"agents", "reserves", "steps", "checks", "tools", "strategy", "budget", "inputs"}
)
_OWN_TOOL = "A tool that this hub's operator has set up."


def build_forms(offer: BuilderOffer) -> Forms:
    def one_of(names: Iterable[str]) -> dict[str, Any]:
        return {"enum": list(names)}

    def some_of(names: Iterable[str]) -> dict[str, Any]:
        return {"type": "array", "items": one_of(names)}

    offered = {
        "model": some_of(offer.models_by_name),
        "folder": one_of(offer.folders),
        "folders": some_of(offer.folders),
        "hub": one_of(offer.agents),
        "by": one_of([STOCK_VALIDATOR, *offer.agents]),
        "validator": {"type": "string"},
    }

    def form(kind: Any, keys: Iterable[str], *, is_entry: bool = False) -> Form:
        schema = schema_as_written(kind)
        fields = {}
        for key in keys:
            if is_entry or key not in _HAVE_FORMS_OF_THEIR_OWN:
                about = schema["properties"][key]
                written = offered.get(key) or _inline(about, schema.get("definitions", {}))
                fields[key] = written | {"description": about.get("description", "")}
        main = kind.main_option() if issubclass(kind, Options) else None
        return Form(description=schema["description"], fields=fields, main=main)

    def tool_form(name: str) -> Form:
        if offer.tools[name]:
            stand_in = form(TOOLS["calculator"], allowed.KEYS_OF_EVERY_TOOL)
            return stand_in.model_copy(update={"description": _OWN_TOOL})
        return form(TOOLS[name], (*allowed.TOOL_KEYS.get(name, ()), *allowed.KEYS_OF_EVERY_TOOL))

    return Forms(
        team=form(TeamSpec, allowed.TEAM_KEYS),
        budget=form(Budget, Budget.model_fields),
        input=form(Input, Input.model_fields),
        step=form(StepSpec, allowed.STEP_KEYS),
        members={
            kind: form(MEMBER_KINDS[kind], keys)
            for kind, keys in reversed(allowed.MEMBER_KEYS.items())
            if kind != "hub" or offer.agents
        },
        checks={
            kind: form(CHECKS[kind], (*keys, *allowed.KEYS_OF_EVERY_CHECK))
            for kind, keys in allowed.CHECK_KEYS.items()
        },
        tools={name: tool_form(name) for name in offer.tools},
        strategies={
            kind: form(STRATEGIES[kind], keys, is_entry=True)
            for kind, keys in allowed.STRATEGY_KEYS.items()
        },
    )


def _inline(schema: Any, definitions: Mapping[str, Any]) -> Any:
    """Return the schema with each reference replaced by what it refers to."""
    if isinstance(schema, list):
        return [_inline(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inlined = {key: _inline(value, definitions) for key, value in schema.items()}
    if reference := inlined.pop("$ref", None):
        return _inline(definitions[reference.rpartition("/")[2]], definitions) | inlined
    return inlined
