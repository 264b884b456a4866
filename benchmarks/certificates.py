"""Simulate how often a false certificate is issued, or a true one withdrawn. It is seeded.

python benchmarks/certificates.py [TRIALS]
"""

import random
import sys
from collections.abc import Callable
from statistics import fmean

from moothall.protocol.log.certifications import CaseOutcome
from moothall.rules.certification.spot_checks import contradicts
from moothall.rules.certification.thresholds import search_thresholds

MAX_WRONG = 0.05
RISK = 0.05
SCORES = [(number + 0.5) / 100 for number in range(100)]
"""All are equally likely."""

ErrorRate = Callable[[float], float]
TEAMS: dict[str, ErrorRate] = {
    "5.1% wrong at every score": lambda score: 0.051,
    "From 0 to 20% wrong as the score falls": lambda score: 0.2 * (1 - score),
    "1% wrong in the top half, and 40% below": lambda score: 0.01 if score > 0.5 else 0.4,
    "Overconfident: 9% in the top fifth, and 4.2% below": lambda s: 0.09 if s > 0.8 else 0.042,
    "2% wrong at every score": lambda score: 0.02,
}


def true_share(error_rate: ErrorRate, threshold: float) -> float:
    return fmean(error_rate(score) for score in SCORES if score >= threshold)


def certify(error_rate: ErrorRate, cases: int, chance: random.Random) -> float | None:
    """Return the threshold that a test on so many new cases certifies, if any."""
    outcomes = [
        CaseOutcome.model_construct(
            delivered=True, score=score, right=chance.random() >= error_rate(score)
        )
        for score in chance.choices(SCORES, k=cases)
    ]
    passed = search_thresholds(outcomes, MAX_WRONG, RISK).passed
    return passed.threshold if passed else None


def main(trials: int) -> None:
    chance = random.Random(0)
    print(f"{trials:,} trials each. Certified, and falsely certified:")
    for name, error_rate in TEAMS.items():
        for cases in (100, 500):
            found = [certify(error_rate, cases, chance) for _ in range(trials)]
            issued = [threshold for threshold in found if threshold is not None]
            false = sum(true_share(error_rate, threshold) > MAX_WRONG for threshold in issued)
            print(f"{name:52} {cases:4} cases {len(issued) / trials:7.1%} {false / trials:7.1%}")
    print("Withdrawn within so many labels, with a look after each:")
    for share, labels in ((0.05, 1000), (0.1, 300), (0.2, 100)):
        runs = ((chance.random() < share for _ in range(labels)) for _ in range(trials))
        withdrawn = fmean(contradicts(run, MAX_WRONG, RISK) for run in runs)
        print(f"{share:4.0%} wrong, {labels:5,} labels {withdrawn:7.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
