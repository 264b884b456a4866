"""What the hub sends about a study: its summary, one item for a rater, and its findings."""

from typing import Literal

from moothall.evals.statistics import Estimate
from moothall.protocol.log.studies import Labelled, Plan
from moothall.protocol.values import Value

Labeller = Literal["person", "model"]


class StudySummary(Value):
    """One study in a list."""

    study: str
    title: str
    owner: str
    compares: bool
    items: int
    left: int
    """How many items you could still label or answer."""
    oversees: bool
    """Whether you may see its findings."""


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
    """How far raters agree, over all pairs of marks for the same item and criterion."""

    between: tuple[Labeller, Labeller]
    pairs: int
    same: float
    kappa: float | None
    """The agreement beyond chance, from -1 to 1. None if all marks are alike."""


class Findings(Value):
    """A study's scores and agreement, with every label that they rest on."""

    study: str
    plan: Plan
    standings: list[Standing]
    agreement: list[Agreement]
    labels: list[Labelled]
