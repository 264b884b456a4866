"""The operator's rules for a hub. They hold data only, and no team can loosen them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    model_validator,
)

from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Handle, Role
from moothall.protocol.values import Value, as_list
from moothall.protocol.work.spending import Budget, Count
from moothall.protocol.work.terms import Terms

POLICY_CHECK_PREFIX = "policy: "
"""Begins the names of the checks that a policy adds."""


def _can_match(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise ValueError('Exclusions alone match nothing. Put "*" before them.')
    return patterns


Patterns = Annotated[tuple[Identifier, ...], BeforeValidator(as_list), AfterValidator(_can_match)]
Dollars = Annotated[float, Field(ge=0, le=1e12)]
STOCK_RULES = ("loop", "drift", "spending", "rejections", "secret", "planted")
AlertResponse = Literal["warn", "pause", "quarantine"]


def matches(name: str, patterns: Iterable[str] | None) -> bool:
    """Without patterns, everything does. One that begins with `!` excludes, and the last counts."""
    fitting = [p for p in patterns or () if fnmatchcase(name.lower(), p.lower().removeprefix("!"))]
    return patterns is None or (bool(fitting) and not fitting[-1].startswith("!"))


def refusal_message(rule: str, what: str, remedy: str = "Ask the hub's operator.") -> str:
    return f"The policy's rule `{rule}` {what}. {remedy}"


class Approvers(Value):
    """Who must agree to the use of these tools, or to the answers of these teams."""

    tools: Patterns = ()
    answers: Patterns = ()
    people: Annotated[int, Field(ge=1, le=20)] = 1
    roles: Annotated[tuple[Role, ...], BeforeValidator(as_list), Field(min_length=1)] = ("admin",)
    """`asker` means the room's own."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not (self.tools or self.answers):
            raise ValueError("An approval is for `tools` or for `answers`. Name some.")
        if "agent" in self.roles:
            raise ValueError("An approval is a person's. Use the roles admin, auditor or asker.")
        if set(self.roles) == {"asker"} and self.people > 1:
            raise ValueError("A room has one asker. Add a role, or set `people: 1`.")
        return self

    def __str__(self) -> str:
        who = "1 person" if self.people == 1 else f"{self.people} people"
        return f"{who} with the role {' or '.join(self.roles)}"


class RoomPolicy(Value):
    """The part of a policy that a room carries with it."""

    digest: Identifier = ""
    """Of the whole policy, if there is one."""
    models: Patterns | None = None
    tools: Patterns | None = None
    approvals: tuple[Approvers, ...] = ()
    probe: bool = False
    """The room is a probe of an assessment, so nobody may add a word to it."""

    def model_refusal(self, name: str) -> str | None:
        return (
            None
            if matches(name, self.models)
            else refusal_message("models", f"forbids {name:.100}")
        )


class PolicyValidator(Value):
    """One of the operator's agents on the hub, as a check."""

    check: Literal["agent"]
    handle: Handle


class BudgetCeiling(Value):
    turns: Count | None = None
    tokens: Count | None = None
    usd: Dollars | None = None
    seconds: PositiveFloat | None = None

    def exceeded_by(self, budget: Budget) -> dict[str, float]:
        return {k: most for k, most in self if most is not None and getattr(budget, k) > most}


class DailyLimit(Value):
    tokens: Count | None = None
    usd: Dollars | None = None


class Policy(Value):
    checks: tuple[Annotated[Terms | PolicyValidator, Field(discriminator="check")], ...] = ()
    budget: BudgetCeiling = BudgetCeiling()
    daily: DailyLimit = DailyLimit()
    """For each owner, from midnight UTC."""
    agents: Patterns | None = None
    """As HANDLE or OWNER/HANDLE."""
    security_level: Annotated[int, Field(ge=0, le=4)] = 0
    own_agents: bool | None = None
    """Whether askers may bring agents that have no card. By default, unless cards are vetted."""
    models: Patterns | None = None
    tools: Patterns | None = None
    approvals: tuple[Approvers, ...] = ()
    regulator: dict[str, AlertResponse] | None = None
    """What follows an alert, by its rule. By default, a warning."""
    retention_days: Annotated[int, Field(ge=1, le=36_500, strict=True)] | None = None
