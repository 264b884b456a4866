"""One study's state, and the pure rules for what each rater is shown and may record.

Each rater meets the items, and the two answers of each, in an order that follows from the study's
seed. Marks are stored by side, so that they do not depend on that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.log.studies import Labelled, Planned, Wrote
from moothall.protocol.values import digest_of

_RATINGS = range(1, 6)
_OTHER_SIDE = {0: 0, 1: 2, 2: 1}
"""For each mark of a comparison, the same mark with the answers swapped."""


class Rater(NamedTuple):
    """The name of a token, and the model that it speaks for, if any."""

    name: str
    model: str | None = None


@dataclass
class Study:
    """A study's plan, with the answers and the labels that raters have given so far."""

    planned: Planned
    written: dict[int, Wrote] = field(default_factory=dict)
    """People's own answers, by item."""
    labels: dict[tuple[Rater, int], Labelled] = field(default_factory=dict)
    """By rater and item."""
    erased: set[int] = field(default_factory=set)
    """The items that have been found to name an erased room."""

    @property
    def compares(self) -> bool:
        return len(self.planned.plan.sides) > 1

    def apply(self, fact: Wrote | Labelled) -> None:
        if isinstance(fact, Wrote):
            self.written[fact.item] = fact
        else:
            self.labels[Rater(fact.by, fact.model), fact.item] = fact

    def lacks_answer(self, number: int) -> bool:
        """Return whether the item waits for a person to write its second answer."""
        item = self.planned.plan.items[number]
        return self.compares and not (item.rival or item.written or number in self.written)

    def items_left_for(self, rater: Rater) -> list[int]:
        """Return the rater's open items in their own order, with those last that lack an answer."""
        left = (
            number
            for number in range(len(self.planned.plan.items))
            if (rater, number) not in self.labels
            and number not in self.erased
            and not self._is_author(rater, number)
            and not (rater.model and self.lacks_answer(number))
        )
        return sorted(
            left, key=lambda number: (self.lacks_answer(number), self._draw(rater, number))
        )

    def answers_for(self, rater: Rater, number: int, delivered: Sequence[str]) -> Sequence[str]:
        """Return the item's answers in the rater's order, or none if the rater is to write one."""
        if self.lacks_answer(number):
            return []
        wrote = self.written.get(number)
        written = wrote.text if wrote else self.planned.plan.items[number].written
        answers = [*delivered, written.strip()] if written else list(delivered)
        return answers[::-1] if self._is_swapped(rater, number) else answers

    def decide_answer(self, by: str, number: int, text: str) -> Wrote | None:
        """Return the fact that records a person's answer, or None if it is on record."""
        self._require_item(number)
        fact = Wrote(study=self.planned.study, item=number, by=by, text=text)
        if self.written.get(number) == fact:
            return None
        if not self.lacks_answer(number):
            raise Refusal("stale", "This goal has its answers already. Go on to the next.")
        return fact

    def decide_label(self, rater: Rater, number: int, marks: Sequence[int]) -> Labelled | None:
        """Return the fact that records the marks, or None if they are on record.

        A comparison's marks refer to the answers in the order in which the rater saw them.
        """
        self._require_item(number)
        if self.lacks_answer(number) or self._is_author(rater, number):
            raise Refusal("forbidden", "Someone else must compare an answer, once it is written.")
        allowed = _OTHER_SIDE if self.compares else _RATINGS
        count = len(self.planned.plan.rubric)
        if len(marks) != count or any(mark not in allowed for mark in marks):
            raise Refusal("invalid", f"Give {count} marks, each {min(allowed)} to {max(allowed)}.")
        if self._is_swapped(rater, number):
            marks = [_OTHER_SIDE[mark] for mark in marks]
        fact = Labelled(
            study=self.planned.study, item=number, by=rater.name, model=rater.model, marks=marks
        )
        return None if self.labels.get((rater, number)) == fact else fact

    def _draw(self, rater: Rater, number: int) -> str:
        """Return random hexadecimal digits that are fixed for this study, rater and item."""
        return digest_of([self.planned.seed, rater, number])

    def _is_swapped(self, rater: Rater, number: int) -> bool:
        return self.compares and int(self._draw(rater, number)[-1], 16) % 2 == 1

    def _is_author(self, rater: Rater, number: int) -> bool:
        return number in self.written and rater == Rater(self.written[number].by)

    def _require_item(self, number: int) -> None:
        if number >= len(self.planned.plan.items):
            raise Refusal("invalid", f"The study has no item {number}. Ask for the next one.")
