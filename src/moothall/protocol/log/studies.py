"""Studies: answers that people, or models, rate by a rubric or compare blind."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from moothall.protocol.log.facts import Fact
from moothall.protocol.values import Value

STUDIES_LOG = "hub:studies"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ItemNumber = Annotated[int, Field(ge=0)]
AnswerText = Annotated[str, StringConstraints(pattern=r"\S", max_length=100_000)]
Labeller = Literal["person", "model"]


class Estimate(Value):
    """With its 95% interval. It has no value if nothing was counted."""

    value: float | None
    low: float
    high: float


class Item(Value):
    """A delivered room; and in a comparison, another room or a person's answer to its goal."""

    room: str
    rival: str | None = None
    written: AnswerText | None = None


class Plan(Value):
    title: Name
    sides: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)]
    """Whose answers they are. Those of one side are rated, and those of two are compared."""
    rubric: Annotated[tuple[Name, ...], Field(min_length=1, max_length=20)]
    """Each criterion is rated, or compared, on its own."""
    items: Annotated[tuple[Item, ...], Field(min_length=1, max_length=1000)]
    """In a comparison, one that has no second answer waits for a person to write it."""
    raters: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    """The tokens, by name, that may read these goals and answers, besides admins and its owner."""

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
    study: str
    owner: str
    plan: Plan
    seed: str
    """Decides the order in which each rater meets the items, and the two answers of each."""


class Wrote(Fact):
    """A person's own answer."""

    study: str
    item: ItemNumber
    by: str
    text: str


class Labelled(Fact):
    """It replaces the same rater's earlier label of the item."""

    study: str
    item: ItemNumber
    by: str
    model: str | None
    """Absent if a person gave it."""
    marks: tuple[int, ...]
    """For each criterion a rating. In a comparison: 1 or 2 for the better side, or 0 for a tie."""


class Shelved(Fact):
    study: str


class StudySummary(Value):
    study: str
    title: str
    owner: str
    compares: bool
    items: int
    left: int
    """How many you could still label or answer."""
    oversees: bool
    """You may see its findings."""


class Exhibit(Value):
    """An item as one rater sees it. Nothing in it says whose an answer is."""

    item: int
    goal: str
    inputs: dict[str, str]
    answers: tuple[str, ...]
    """Empty if your own answer is wanted."""
    rubric: tuple[str, ...]
    left: int


class Standing(Value):
    """What people, or models, found on one criterion."""

    criterion: str
    by: Labeller
    items: int
    counts: dict[int, int]
    """How often each mark was given."""
    score: Estimate
    """The mean rating; or the first side's win rate, in which a tie is half a win."""


class Agreement(Value):
    """Over all pairs of marks that two raters gave to the same item and criterion."""

    between: tuple[Labeller, Labeller]
    pairs: int
    same: float
    kappa: float | None
    """Beyond chance, from -1 to 1. Absent if all marks are alike."""


class Findings(Value):
    study: str
    plan: Plan
    standings: list[Standing]
    agreement: list[Agreement]
    labels: list[Labelled]
