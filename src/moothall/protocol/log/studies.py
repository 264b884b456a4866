"""The facts that studies store, and a study's plan. The rest of studies is in `studies/`."""

from operator import not_
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from moothall.protocol.log.facts import Fact
from moothall.protocol.values import Value

STUDIES_LOG = "hub:studies"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ItemNumber = Annotated[int, Field(ge=0)]
AnswerText = Annotated[str, StringConstraints(pattern=r"\S", max_length=100_000)]


class Item(Value):
    """A delivered room; and in a comparison, another room or a person's answer to its goal."""

    room: str
    rival: str | None = None
    written: AnswerText | None = None


class Plan(Value):
    """What a study shows to raters, and what it asks of them."""

    title: Name
    sides: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)]
    """The names of whose answers they are. One side is rated, and two are compared."""
    rubric: Annotated[tuple[Name, ...], Field(min_length=1, max_length=20)]
    """Each criterion is rated, or compared, on its own."""
    items: Annotated[tuple[Item, ...], Field(min_length=1, max_length=1000)]
    """In a comparison, an item that has no second answer waits for a person to write it."""
    raters: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    """The tokens, by name, that may read these goals and answers, besides admins and its owner."""
    unanswered: Annotated[tuple[ItemNumber, ...], Field(max_length=2, exclude_if=not_)] = ()
    """For each side, how many cases it withheld or never ran. Those are in no item."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if any(
            (item.rival is not None) + bool(item.written) >= len(self.sides) for item in self.items
        ):
            raise ValueError("an item has more answers than the study has sides")
        if len(set(self.sides)) < len(self.sides) or len(set(self.rubric)) < len(self.rubric):
            raise ValueError("two sides, or two criteria, have the same name")
        return self


class Planned(Fact):
    """A study was opened."""

    study: str
    owner: str
    plan: Plan
    seed: str
    """Decides the order in which each rater meets the items, and the two answers of each."""


class Wrote(Fact):
    """A person wrote their own answer to an item."""

    study: str
    item: ItemNumber
    by: str
    text: str


class Labelled(Fact):
    """A rater marked an item. It replaces the same rater's earlier label of that item."""

    study: str
    item: ItemNumber
    by: str
    model: str | None
    """The model that gave the marks, or None if a person did."""
    marks: tuple[int, ...]
    """For each criterion a rating. In a comparison: 1 or 2 for the better side, or 0 for a tie."""


class Shelved(Fact):
    """A study was closed for good."""

    study: str
