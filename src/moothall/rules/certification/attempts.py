"""Keep a second try at a certificate from passing for a fresh test."""

from collections.abc import Iterable, Sequence

from moothall.protocol.log.certifications import CaseOutcome, Standing, TeamVersion, Tested


class History:
    """What an owner's earlier tests mean for the next test of one version."""

    def __init__(self, tests: Sequence[Standing], version: TeamVersion) -> None:
        untuned = [each for each in tests if not _may_be_tuned(version, each)]
        self.spent = _cases_of(each.tested for each in tests if _may_be_tuned(version, each))
        """The cases that cannot test it, since it may have been fitted to them."""
        self.owed = _cases_of(each.tested for each in untuned) - self.spent
        """The cases that must count again, so that none is left out for having gone wrong."""
        self.own = [
            each.tested
            for each in untuned
            if version.continues(each.tested.version) and not each.policy_changed
        ]
        """The tests of this very version, whose outcomes stand."""
        # An upgrade after a success is no further try at one.
        tests_that_count = (each.tested for each in untuned)
        self.tries = [each for each in tests_that_count if each in self.own or not each.certificate]

    @property
    def outcomes(self) -> dict[str, CaseOutcome]:
        """Those that stand, by case."""
        return {each.case: each for each in self.own[-1].outcomes} if self.own else {}

    def next_risk(self, confidence: float) -> float:
        """Return the chance of a false certificate that the next try may take.

        Each takes half of what the last did, so that all together stay under twice the first.
        """
        return (1 - confidence) * 0.5 ** len(self.tries)

    def confidence_after(self, risk: float) -> float:
        """Return the confidence that is left after all tries, of which the last takes this risk."""
        return max(1 - risk - sum(each.risk for each in self.tries), 0)


def missing_cases_message(count: int) -> str:
    return f"{count} cases of this team's earlier test are missing. Give those too."


def _may_be_tuned(version: TeamVersion, test: Standing) -> bool:
    return test.withdrawn or test.agents_changed or version.is_tuned_from(test.tested.version)


def _cases_of(tests: Iterable[Tested]) -> set[str]:
    return {outcome.case for tested in tests for outcome in tested.outcomes}
