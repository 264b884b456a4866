"""A policy file. It is read on its operator's machine, and the hub gets only data."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationInfo, field_validator, model_validator

from moothall import checks
from moothall.checks.check import Check
from moothall.checks.registry import parse_check
from moothall.config.problems import NestedProblem, require_known_keys
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.protocol.team.policy import STOCK_RULES, Approvers, BudgetCeiling, DailyLimit, Policy
from moothall.protocol.values import as_list


class _Written(Policy):
    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: dict[str, Any]) -> dict[str, Any]:
        _require_filled(given, cls)
        return given

    @field_validator("budget", "daily", "approvals", mode="before")
    @classmethod
    def _have_known_keys(cls, given: Any, info: ValidationInfo) -> Any:
        shapes: dict[str | None, type[BaseModel]] = {"budget": BudgetCeiling, "daily": DailyLimit}
        for item in as_list(given):
            _require_filled(item, shapes.get(info.field_name, Approvers))
        return given

    @field_validator("regulator", mode="before")
    @classmethod
    def _names_rules(cls, given: Any) -> Any:
        """Users' own rules have any name, so only a near miss is taken for a slip."""
        for name in given if isinstance(given, dict) else ():
            nearest = get_close_matches(str(name).lower(), STOCK_RULES, 1, cutoff=0.8)
            if nearest and name not in STOCK_RULES:
                raise ValueError(f"No rule is named '{name}'. Did you mean '{nearest[0]}'?")
        return {} if given is True else None if given is False else given

    @field_validator("checks", mode="before")
    @classmethod
    def _as_terms(cls, given: Any, info: ValidationInfo) -> Any:
        terms = []
        for place, entry in enumerate(as_list(given)):
            try:
                terms.append(_terms(parse_check(entry, info)))
            except ValueError as error:
                raise NestedProblem([place, *getattr(error, "where", ())], str(error)) from None
        return terms


def load_policy(path: Path) -> Policy:
    return Policy.model_validate(YamlFile(path).validate_as(_Written).model_dump())


def _require_filled(given: Any, shape: type[BaseModel]) -> None:
    """An empty value would silently mean no rule."""
    require_known_keys(given, shape.model_fields)
    for key, value in given.items() if isinstance(given, dict) else ():
        if value is None:
            raise NestedProblem([key], f"`{key}` is empty. Give it a value, or remove it.")


def _terms(check: Check) -> object:
    if check.hidden or check.scope != "answers" or check.by or check.name or check.reads:
        raise SetupError("A policy's check takes no hidden, scope, by, name or input. Remove it.")
    if isinstance(check, checks.Agent):
        handle = check.validator
        return {
            "check": "agent",
            "handle": handle.get("hub") if isinstance(handle, dict) else handle,
        }
    try:
        return check.terms()
    except SetupError:
        raise SetupError(
            f"The stock validator cannot run this {check.key} check. Join it to the hub with an "
            "admin's token, and write `agent: HANDLE`."
        ) from None
