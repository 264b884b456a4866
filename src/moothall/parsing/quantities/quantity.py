"""The types for a number in a text: its numeral, the amounts that it may mean, and its context."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

Hedge = Literal["", "about", "over", "under", "decade"]


class Numeral(NamedTuple):
    """Digits or number words, before their sign, scale and unit are read."""

    start: int
    end: int
    value: Decimal
    """Its exponent tells to which place it was written."""
    kind: Literal["digits", "fraction", "power", "words", "ordinal"] = "digits"
    parts: tuple[Decimal, ...] = ()
    """The several numbers that it may be instead, as 3/4 may be a day and a month."""


class Amount(NamedTuple):
    """A signed and scaled value, in a unit or a currency if it names one."""

    value: Decimal
    unit: str = ""


@dataclass(frozen=True)
class Quantity:
    """A numeral with all that its surroundings say of it."""

    written: str
    start: int
    end: int
    """Like `start`, a place in the text that `normalize_numbers` returns."""
    numeral: Numeral
    digits: str
    """The numeral as it is written."""
    amounts: tuple[Amount, ...]
    """What it could mean, with the likeliest first. "5 pounds" is a weight or a price."""
    hedge: Hedge = ""
    is_decrease: bool = False
    """Whether words carry its sign, as in "fell by 3" or "a loss of $3"."""
    noun: str = ""
    """The word after it, which is often what it counts."""
    per: str = ""
    """The unit below the line of a rate, such as the kilogram of "5 mg/kg"."""
    per_elsewhere: frozenset[str] = frozenset()
    """The rates that its text gives apart from any figure, as in "the dose per kg" or "daily"."""
    month: int | None = None
    """In a date such as 2027-03-05, the month that it may stand for."""

    @property
    def amount(self) -> Amount:
        return self.amounts[0]

    @property
    def is_in_words(self) -> bool:
        return self.numeral.kind in ("words", "ordinal")
