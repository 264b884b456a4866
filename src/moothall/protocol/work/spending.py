"""Budgets, and the records of model calls that count against them."""

from collections.abc import Iterable, Mapping
from operator import not_
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, field_validator

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Value

Count = Annotated[int, Field(gt=0, le=10**15)]


Purpose = Literal["coordination", "work", "checking"]


class Budget(Value):
    """The most that a room may spend."""

    turns: Count = 40
    """Turns and drafts, but not checks or votes."""
    tokens: Count = 200_000
    """The input and output of all model calls."""
    usd: Annotated[float, Field(ge=0, le=1e12)] = 5.0
    """For calls whose price is known. If it is set, a model with no known price is refused."""
    seconds: Annotated[float, Field(gt=0, le=1e9)] = 900
    """Running time, without the wait for a reply or a `resume`."""


class Cost(Value):
    """A number of model calls, with their tokens and US dollars."""

    calls: NonNegativeInt = 0
    tokens: NonNegativeInt = 0
    usd: NonNegativeFloat = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return self._combine(other, 1)

    def __sub__(self, other: "Cost") -> "Cost":
        return self._combine(other, -1)

    def _combine(self, other: "Cost", sign: int) -> "Cost":
        return Cost(
            calls=max(self.calls + sign * other.calls, 0),
            tokens=max(self.tokens + sign * other.tokens, 0),
            usd=max(round(self.usd + sign * other.usd, 10), 0),
        )


class Usage(Value):
    """The sum of some model calls, as agents reported them."""

    calls: NonNegativeInt = 0
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cache_read_tokens: NonNegativeInt = Field(default=0, exclude_if=not_)
    """The part of the input that the provider read from its prompt cache."""
    cache_write_tokens: NonNegativeInt = Field(default=0, exclude_if=not_)
    """The part of the input that the provider wrote to its prompt cache."""
    reasoning_tokens: NonNegativeInt = Field(default=0, exclude_if=not_)
    """The part of the output that the provider counted as reasoning."""
    usd: NonNegativeFloat = 0.0
    estimated: bool = False
    """Some figures are estimates: a call was cut off, or its provider sent no token counts."""
    estimate: Cost | None = None
    """The part of the figures that is estimated."""
    unpriced: bool = False
    """A model had no known price, so `usd` leaves its calls out."""
    replayed: Cost | None = None
    """The part that came from a recording. It counts against a room's budget, and is not paid."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> Cost:
        return Cost(calls=self.calls, tokens=self.tokens, usd=self.usd)

    @property
    def paid(self) -> Cost:
        """The cost, without what was replayed from a recording."""
        return self.cost - self.replayed if self.replayed else self.cost

    def as_estimate(self) -> "Usage":
        """Return the same figures, marked as estimates."""
        return self.model_copy(update={"estimated": True, "estimate": self.cost})

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.model_construct(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            usd=round(self.usd + other.usd, 10),
            estimated=self.estimated or other.estimated,
            unpriced=self.unpriced or other.unpriced,
            estimate=_add_optional(self.estimate, other.estimate),
            replayed=_add_optional(self.replayed, other.replayed),
        )


def _add_optional(ours: Cost | None, theirs: Cost | None) -> Cost | None:
    return ours + theirs if ours and theirs else ours or theirs


def add_usage(
    usage_by: Mapping[Purpose, Usage], more: Iterable[tuple[Purpose, Usage]]
) -> dict[Purpose, Usage]:
    """Return the usage by purpose, with `more` added."""
    total = dict(usage_by)
    for purpose, usage in more:
        total[purpose] = total.get(purpose, Usage()) + usage
    return total


class Tally(Value):
    """All that a room has spent, its child rooms included."""

    turns: NonNegativeInt = 0
    usage_by: dict[Purpose, Usage] = {}
    in_flight: dict[Purpose, Usage] = {}
    """Estimates for the calls that have been sent and have not ended. They are not in `usage`."""

    @property
    def usage(self) -> Usage:
        return sum(self.usage_by.values(), Usage())

    def with_in_flight(self) -> "Tally":
        """Return the tally as it would be if the calls in flight were cut off and charged."""
        if not self.in_flight:
            return self
        return Tally(turns=self.turns, usage_by=add_usage(self.usage_by, self.in_flight.items()))


class Allowance(Value):
    """What one piece of work may still spend. Below zero, it has overspent."""

    tokens: int
    usd: float

    def minus(self, usage: Usage) -> "Allowance":
        return Allowance(tokens=self.tokens - usage.tokens, usd=round(self.usd - usage.usd, 10))

    def plus(self, usage: Usage) -> "Allowance":
        """Return the allowance as if this usage had not been spent."""
        return Allowance(tokens=self.tokens + usage.tokens, usd=round(self.usd + usage.usd, 10))


class Call(Value):
    """One model call, recorded so that it is counted and never paid for twice."""

    id: Identifier
    """Chosen by the agent. A call that is reported again counts once."""
    purpose: Identifier
    """Names the call within its work, so that a later holder of the work finds the reply."""
    model: Identifier
    usage: Usage
    reply: str | None = None
    """Absent if the reply could not be used."""
    cut_off: bool = False
    """The call gave no reply, and is charged by its estimate."""

    @field_validator("usage")
    @classmethod
    def _require_plausible(cls, usage: Usage) -> Usage:
        if max(usage.calls, usage.tokens, usage.usd) > 10**12:
            raise ValueError("no call costs that much")
        return usage
