"""Load a policy file on its operator's machine. The hub gets only the resulting data."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationInfo, field_validator, model_validator

from moothall import checks
from moothall.checks.check import Check
from moothall.checks.entries import parse_check
from moothall.config.problems import NestedProblem, require_known_keys
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError
from moothall.protocol.team.policy import STOCK_RULES, Approvers, BudgetCeiling, DailyLimit, Policy
from moothall.protocol.values import as_list


class _PolicyFile(Policy):
    """A policy as its file has it, with the checks that only a file needs."""

    @model_validator(mode="before")
    @classmethod
    def _require_known_keys(cls, given: dict[str, Any]) -> dict[str, Any]:
        _require_filled(given, cls)
        return given

    @field_validator("budget", "daily", "approvals", mode="before")
    @classmethod
    def _require_known_inner_keys(cls, given: Any, info: ValidationInfo) -> Any:
        shapes: dict[str | None, type[BaseModel]] = {"budget": BudgetCeiling, "daily": DailyLimit}
        for item in as_list(given):
            _require_filled(item, shapes.get(info.field_name, Approvers))
        return given

    @field_validator("regulator", mode="before")
    @classmethod
    def _parse_regulator(cls, given: Any) -> Any:
        """Refuse a near miss of a stock rule's name. Users' own rules may have any other."""
        for name in given if isinstance(given, dict) else ():
            nearest = get_close_matches(str(name).lower(), STOCK_RULES, 1, cutoff=0.8)
            if nearest and name not in STOCK_RULES:
                raise ValueError(f"No rule is named '{name}'. Did you mean '{nearest[0]}'?")
        if isinstance(given, bool):
            return {} if given else None
        return given

    @field_validator("checks", mode="before")
    @classmethod
    def _parse_checks(cls, given: Any, info: ValidationInfo) -> Any:
        terms = []
        for place, entry in enumerate(as_list(given)):
            try:
                terms.append(_to_terms(parse_check(entry, info)))
            except ValueError as error:
                raise NestedProblem([place, *getattr(error, "where", ())], str(error)) from None
        return terms


def load_policy(path: Path) -> Policy:
    """Read a policy file. Raise a SetupError that gives the line of any mistake."""
    return Policy.model_validate(YamlFile(path).validate_as(_PolicyFile).model_dump())


def _require_filled(given: Any, shape: type[BaseModel]) -> None:
    """Refuse unknown keys, and empty values, which would silently mean no rule."""
    require_known_keys(given, shape.model_fields)
    for key, value in given.items() if isinstance(given, dict) else ():
        if value is None:
            raise NestedProblem([key], f"`{key}` is empty. Give it a value, or remove it.")


def _to_terms(check: Check) -> object:
    """Return a check as data that the hub's stock validator, or an agent there, can act on."""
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
