"""A policy: the operator's rules for a hub. It holds data only, and no team can loosen it."""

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
"""Begins the name of each check that a policy adds."""


def _require_an_inclusion(patterns: tuple[str, ...]) -> tuple[str, ...]:
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise ValueError('Exclusions alone match nothing. Put "*" before them.')
    return patterns


Patterns = Annotated[
    tuple[Identifier, ...], BeforeValidator(as_list), AfterValidator(_require_an_inclusion)
]
Dollars = Annotated[float, Field(ge=0, le=1e12)]
STOCK_RULES = ("loop", "drift", "spending", "rejections", "secret", "planted")
AlertResponse = Literal["warn", "pause", "quarantine"]


def matches(name: str, patterns: Iterable[str] | None) -> bool:
    """Whether the patterns allow the name. None allows all, `!` excludes, the last one wins."""
    if patterns is None:
        return True
    is_allowed = False
    for pattern in patterns:
        if fnmatchcase(name.lower(), pattern.lower().removeprefix("!")):
            is_allowed = not pattern.startswith("!")
    return is_allowed


def refusal_message(rule: str, what: str, remedy: str = "Ask the hub's operator.") -> str:
    """Return the message that says which rule of the policy refuses something."""
    return f"The policy's rule `{rule}` {what}. {remedy}"


class Approvers(Value):
    """Who must approve the use of some tools, or the answers of some teams."""

    tools: Patterns = ()
    """Patterns for the tools' names."""
    answers: Patterns = ()
    """Patterns for the teams' names."""
    people: Annotated[int, Field(ge=1, le=20)] = 1
    """How many different people must approve."""
    roles: Annotated[tuple[Role, ...], BeforeValidator(as_list), Field(min_length=1)] = ("admin",)
    """The roles that may approve. `asker` means the room's own asker."""

    @model_validator(mode="after")
    def _require_satisfiable(self) -> Self:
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
    """The part of the hub's policy that is recorded in a room's charter."""

    digest: Identifier = ""
    """The digest of the whole policy, if there is one."""
    models: Patterns | None = None
    """Patterns for the models that are allowed. If absent, all are."""
    tools: Patterns | None = None
    """Patterns for the tools that are allowed. If absent, all are."""
    approvals: tuple[Approvers, ...] = ()
    probe: bool = False
    """The room is a probe of an assessment, so nobody may reply in it or guide it."""

    def model_refusal(self, name: str) -> str | None:
        """Return the message that refuses this model, or None if it is allowed."""
        return (
            None
            if matches(name, self.models)
            else refusal_message("models", f"forbids {name:.100}")
        )


class PolicyValidator(Value):
    """A check that is run by one of the operator's agents on the hub."""

    check: Literal["agent"]
    handle: Handle


class BudgetCeiling(Value):
    """The highest budget that a room may have."""

    turns: Count | None = None
    tokens: Count | None = None
    usd: Dollars | None = None
    seconds: PositiveFloat | None = None

    def exceeded_by(self, budget: Budget) -> dict[str, float]:
        """Return the ceilings that this budget is above, by name."""
        ceilings = self.model_dump(exclude_none=True)
        return {name: most for name, most in ceilings.items() if getattr(budget, name) > most}


class DailyLimit(Value):
    """The most that one owner's rooms may spend in a day."""

    tokens: Count | None = None
    usd: Dollars | None = None


class Policy(Value):
    """The operator's rules for every room on a hub."""

    checks: tuple[Annotated[Terms | PolicyValidator, Field(discriminator="check")], ...] = ()
    """Checks that every answer must pass, besides those of its team."""
    budget: BudgetCeiling = BudgetCeiling()
    daily: DailyLimit = DailyLimit()
    """For each owner, from midnight UTC."""
    agents: Patterns | None = None
    """Patterns for the agents that may be in a room, as HANDLE or OWNER/HANDLE."""
    security_level: Annotated[int, Field(ge=0, le=4)] = 0
    """The level that an agent needs, from its assessment, in order to speak in a room."""
    own_agents: bool | None = None
    """Whether askers may bring agents that have no card. By default, unless cards are vetted."""
    models: Patterns | None = None
    """Patterns for the models that are allowed. If absent, all are."""
    tools: Patterns | None = None
    """Patterns for the tools that are allowed. If absent, all are."""
    approvals: tuple[Approvers, ...] = ()
    regulator: dict[str, AlertResponse] | None = None
    """What follows an alert, by its rule. By default, a warning."""
    retention_days: Annotated[int, Field(ge=1, le=36_500, strict=True)] | None = None
    """A room is erased this long after it has ended."""
