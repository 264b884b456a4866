"""A study's state, what each rater is shown, and what the labels add up to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from statistics import fmean
from typing import get_args

from moothall.errors import Refusal
from moothall.protocol.log.studies import (
    Agreement,
    Estimate,
    Findings,
    Labelled,
    Labeller,
    Planned,
    Standing,
    Wrote,
)
from moothall.protocol.values import digest_of
from moothall.rules import statistics

Rater = tuple[str, str | None]
"""The name of a token, and the model that it speaks for, if any."""

_WINS = {1: 1, 0: 0.5, 2: 0}


@dataclass
class Study:
    planned: Planned
    written: dict[int, Wrote] = field(default_factory=dict)
    labels: dict[tuple[Rater, int], Labelled] = field(default_factory=dict)
    erased: set[int] = field(default_factory=set)
    """The items whose rooms have been found to be."""

    @property
    def compares(self) -> bool:
        return len(self.planned.plan.sides) > 1

    def apply(self, fact: Wrote | Labelled) -> None:
        if isinstance(fact, Wrote):
            self.written[fact.item] = fact
        else:
            self.labels[(fact.by, fact.model), fact.item] = fact

    def lacks_answer(self, number: int) -> bool:
        item = self.planned.plan.items[number]
        return self.compares and not (item.rival or item.written or number in self.written)

    def items_left_for(self, rater: Rater) -> list[int]:
        """In an order of the rater's own, with those last that want a person's answer."""
        left = (
            number
            for number in range(len(self.planned.plan.items))
            if (rater, number) not in self.labels
            and number not in self.erased
            and not self._is_author(rater, number)
            and not (rater[1] and self.lacks_answer(number))
        )
        return sorted(
            left, key=lambda number: (self.lacks_answer(number), self._lot(rater, number))
        )

    def answers_for(self, rater: Rater, number: int, delivered: Sequence[str]) -> Sequence[str]:
        """The item's answers in the rater's order; or none, to someone who is to write one."""
        wrote = self.written.get(number)
        written = wrote.text if wrote else self.planned.plan.items[number].written
        answers = [*delivered, written.strip()] if written else list(delivered)
        if self.lacks_answer(number):
            return []
        return answers[::-1] if self._is_swapped(rater, number) else answers

    def decide_answer(self, by: str, number: int, text: str) -> Wrote | None:
        self._require_item(number)
        fact = Wrote(study=self.planned.study, item=number, by=by, text=text)
        if self.written.get(number) == fact:
            return None
        if not self.lacks_answer(number):
            raise Refusal("stale", "This goal has its answers already. Go on to the next.")
        return fact

    def decide_label(self, rater: Rater, number: int, marks: Sequence[int]) -> Labelled | None:
        """A comparison's marks come by the places in which the rater saw the answers."""
        self._require_item(number)
        if self.lacks_answer(number) or self._is_author(rater, number):
            raise Refusal("forbidden", "Someone else must compare an answer, once it is written.")
        allowed, count = _WINS if self.compares else range(1, 6), len(self.planned.plan.rubric)
        if len(marks) != count or any(mark not in allowed for mark in marks):
            raise Refusal("invalid", f"Give {count} marks, each {min(allowed)} to {max(allowed)}.")
        if self._is_swapped(rater, number):
            marks = [-mark % 3 for mark in marks]
        by, model = rater
        fact = Labelled(study=self.planned.study, item=number, by=by, model=model, marks=marks)
        return None if self.labels.get((rater, number)) == fact else fact

    @property
    def findings(self) -> Findings:
        by_item: dict[int, list[Labelled]] = {}
        for label in self.labels.values():
            by_item.setdefault(label.item, []).append(label)
        groups = list(by_item.values())
        return Findings(
            study=self.planned.study,
            plan=self.planned.plan,
            standings=list(self._standings(groups)),
            agreement=list(_agreement(groups)),
            labels=list(self.labels.values()),
        )

    def _standings(self, groups: Sequence[Sequence[Labelled]]) -> Iterator[Standing]:
        """People's labels and models' are never pooled."""
        for place, criterion in enumerate(self.planned.plan.rubric):
            for by in get_args(Labeller):
                every = ([each.marks[place] for each in own if _kind(each) == by] for own in groups)
                if marks := list(filter(None, every)):
                    counts = Counter(mark for own in marks for mark in own)
                    score = _win_rate(marks) if self.compares else _mean_rating(marks)
                    yield Standing(
                        criterion=criterion, by=by, items=len(marks), counts=counts, score=score
                    )

    def _lot(self, rater: Rater, number: int) -> str:
        return digest_of([self.planned.seed, rater, number])

    def _is_swapped(self, rater: Rater, number: int) -> bool:
        return self.compares and int(self._lot(rater, number)[-1], 16) % 2 == 1

    def _is_author(self, rater: Rater, number: int) -> bool:
        return number in self.written and rater == (self.written[number].by, None)

    def _require_item(self, number: int) -> None:
        if number >= len(self.planned.plan.items):
            raise Refusal("invalid", f"The study has no item {number}. Ask for the next one.")


def _kind(label: Labelled) -> Labeller:
    return "model" if label.model else "person"


def _win_rate(marks: Sequence[Sequence[int]]) -> Estimate:
    return statistics.share([[_WINS[mark] for mark in own] for own in marks])


def _mean_rating(marks: Sequence[Sequence[int]]) -> Estimate:
    scaled = statistics.share([[(mark - 1) / 4 for mark in own] for own in marks])
    return Estimate(**{name: round(1 + 4 * value, 3) for name, value in scaled})


def _agreement(groups: Sequence[Sequence[Labelled]]) -> Iterator[Agreement]:
    """The kappa is Scott's, for which chance is how often each mark is given by either."""
    for between in combinations_with_replacement(get_args(Labeller), 2):
        pairs = [
            pair
            for own in groups
            for one, other in combinations(own, 2)
            if {_kind(one), _kind(other)} == set(between)
            and not (one.model and one.model == other.model)
            for pair in zip(one.marks, other.marks, strict=True)
        ]
        if pairs:
            same, given = fmean(a == b for a, b in pairs), Counter(m for p in pairs for m in p)
            chance = sum((count / given.total()) ** 2 for count in given.values())
            kappa = round((same - chance) / (1 - chance), 4) if chance < 1 else None
            yield Agreement(between=between, pairs=len(pairs), same=round(same, 4), kappa=kappa)
