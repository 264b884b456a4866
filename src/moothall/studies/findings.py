"""Add up a study's labels: a score for each criterion, and how far the raters agree.

People's labels and models' labels are never pooled.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement
from statistics import fmean
from typing import get_args

from moothall.evals.statistics import Estimate, share
from moothall.protocol.log.studies import Labelled
from moothall.studies.study import Study
from moothall.studies.views import Agreement, Findings, Labeller, Standing

_WINS_OF_FIRST_SIDE = {1: 1, 0: 0.5, 2: 0}

_LabelsByItem = Sequence[Sequence[Labelled]]
_MarksByItem = Sequence[Sequence[int]]


def build_findings(study: Study) -> Findings:
    by_item: dict[int, list[Labelled]] = {}
    for label in study.labels.values():
        by_item.setdefault(label.item, []).append(label)
    items = list(by_item.values())
    return Findings(
        study=study.planned.study,
        plan=study.planned.plan,
        standings=list(_standings(study, items)),
        agreement=list(_agreement(items)),
        labels=list(study.labels.values()),
    )


def _standings(study: Study, items: _LabelsByItem) -> Iterator[Standing]:
    for index, criterion in enumerate(study.planned.plan.rubric):
        for labeller in get_args(Labeller):
            of_every_item = (
                [label.marks[index] for label in labels if _labeller(label) == labeller]
                for labels in items
            )
            marks = [of_item for of_item in of_every_item if of_item]
            if marks:
                yield Standing(
                    criterion=criterion,
                    by=labeller,
                    items=len(marks),
                    counts=Counter(mark for of_item in marks for mark in of_item),
                    score=_win_rate(marks) if study.compares else _mean_rating(marks),
                )


def _labeller(label: Labelled) -> Labeller:
    return "model" if label.model else "person"


def _win_rate(marks: _MarksByItem) -> Estimate:
    return share([[_WINS_OF_FIRST_SIDE[mark] for mark in of_item] for of_item in marks])


def _mean_rating(marks: _MarksByItem) -> Estimate:
    """Estimate it as a share, by scaling the ratings to between 0 and 1 and back."""
    scaled = share([[(mark - 1) / 4 for mark in of_item] for of_item in marks])
    return Estimate(**{name: round(1 + 4 * value, 3) for name, value in scaled})


def _agreement(items: _LabelsByItem) -> Iterator[Agreement]:
    for between in combinations_with_replacement(get_args(Labeller), 2):
        pairs = [
            pair
            for labels in items
            for one, other in combinations(labels, 2)
            if {_labeller(one), _labeller(other)} == set(between)
            and not (one.model and one.model == other.model)  # a model does not confirm itself
            for pair in zip(one.marks, other.marks, strict=True)
        ]
        if not pairs:
            continue
        same = fmean(one == other for one, other in pairs)
        # The kappa is Scott's, for which chance is how often either rater gives each mark.
        counts = Counter(mark for pair in pairs for mark in pair)
        chance = sum((count / counts.total()) ** 2 for count in counts.values())
        kappa = round((same - chance) / (1 - chance), 4) if chance < 1 else None
        yield Agreement(between=between, pairs=len(pairs), same=round(same, 4), kappa=kappa)
