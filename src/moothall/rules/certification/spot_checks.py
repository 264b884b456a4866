"""Test a certificate against people's labels of live deliveries, however often one looks.

The evidence is a mixture of likelihood ratios: over how much worse than the bound the team is, and
over the delivery from which on it has been. While the bound holds, that is a supermartingale which
starts at 1, and by Ville's inequality it ever reaches 1/risk with a chance of at most `risk`.
"""

from collections.abc import Iterable

_ODDS_RATIOS = (2, 5, 20)
"""How many times higher the odds of a wrong answer may be than at the bound."""


def contradicts(is_wrong: Iterable[bool], max_wrong: float, risk: float) -> bool:
    """Return whether these labels, in the order of their rooms, show that the bound is false."""
    ratios = dict.fromkeys(_ODDS_RATIOS, 0.0)
    for number, wrong in enumerate(is_wrong, 1):
        starts_here = 1 / (number * (number + 1))
        for odds in ratios:
            step = (odds if wrong else 1) / (1 - max_wrong + odds * max_wrong)
            ratios[odds] = (ratios[odds] + starts_here) * step
        starts_later = 1 / (number + 1)
        if sum(ratios.values()) / len(ratios) + starts_later >= 1 / risk:
            return True
    return False
