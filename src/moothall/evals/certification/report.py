"""`Certification`: what a test has shown, or why it has shown too little."""

from typing import Literal, Self

from moothall.protocol.log.certifications import Aim, Tested
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.values import Value
from moothall.protocol.work.spending import Usage
from moothall.rules.certification import bounds
from moothall.rules.certification.thresholds import Cut, cases_needed, search_thresholds


class CurvePoint(Value):
    """What one threshold leaves."""

    threshold: float
    delivered: int
    wrong: int
    delivered_share: float
    bound: float
    """On the share of wrong answers, had this been the only threshold to be tested."""


class Certification(Value):
    """The outcome of `certify`."""

    format: Literal["moothall-certification/1"] = "moothall-certification/1"
    """The version of this JSON."""
    team: str
    """The team's name."""
    certified: bool
    """Whether the bound was shown."""
    wrong_at_most: float | None = None
    """The bound that was shown. Absent without a certificate."""
    confidence: float
    """As it was asked for, less what this version's earlier attempts have used up."""
    delivered_share: float | None = None
    """The share of cases that are delivered under the certificate."""
    certificate: Certificate | None = None
    """What the team's later results carry."""
    reason: str = ""
    """Why there is no certificate."""
    cases_needed: int | None = None
    """About how many cases it would take in all. Absent if no number is likely to do."""
    cases: int
    """How many cases count, including those of this version's earlier attempts."""
    repeated: int = 0
    """How many were left out as repeats of others."""
    spent: int = 0
    """How many were left out because they have tested another team, or another version."""
    attempt: int = 0
    """How often this version has been tested. It is 0 if there were too few cases to start."""
    curve: list[CurvePoint] = []
    """From the strictest threshold to the loosest."""
    usage: Usage = Usage()
    """The team's model calls for the cases that were run this time."""

    @classmethod
    def from_test(cls, tested: Tested) -> Self:
        aim = tested.aim
        cases = len(tested.outcomes)
        risk = tested.risk
        search = search_thresholds(tested.outcomes, aim.max_wrong, risk)
        report = cls(
            team=tested.team,
            certified=False,
            confidence=aim.confidence,
            cases=cases,
            attempt=tested.attempt,
            curve=[_curve_point(cut, cases, risk) for cut in search.cuts],
        )
        if certificate := tested.certificate:
            shown = {
                "certificate": certificate,
                "wrong_at_most": certificate.wrong_at_most,
                "confidence": certificate.confidence,
            }
            share = round(certificate.delivered / cases, 4)
            return report.model_copy(update={"certified": True, "delivered_share": share, **shown})
        needed = cases_needed(search.cuts, cases, aim.max_wrong, risk / 2)
        reason = f"{_why_it_failed(search.failed, aim, risk)} {_remedy(needed)}"
        return report.model_copy(update={"reason": reason, "cases_needed": needed})

    @classmethod
    def too_few(cls, team: str, aim: Aim, cases: int, needed: int) -> Self:
        """Return the report on cases that could not show the bound even if all went right."""
        reason = (
            f"{cases:,} cases cannot show that at most {_percent(aim.max_wrong)} are wrong, so "
            f"none was run. It takes {needed:,} if every one is delivered and right."
        )
        return cls(
            team=team,
            certified=False,
            confidence=aim.confidence,
            cases=cases,
            reason=reason,
            cases_needed=needed,
        )


def _curve_point(cut: Cut, cases: int, risk: float) -> CurvePoint:
    return CurvePoint(
        **cut._asdict(),
        delivered_share=round(cut.delivered / cases, 4),
        bound=round(bounds.upper_bound(cut.wrong, cut.delivered, risk), 4),
    )


def _why_it_failed(failed: Cut | None, aim: Aim, risk: float) -> str:
    if failed is None:
        return "No answer was delivered."
    bound = bounds.upper_bound(failed.wrong, failed.delivered, risk)
    which = f" with a score of {failed.threshold:g} or more" if failed.threshold else ""
    return (
        f"Of {failed.delivered:,} answers{which}, {failed.wrong:,} were wrong. The true share may "
        f"then be up to {bound:.1%}, which is over {_percent(aim.max_wrong)}."
    )


def _remedy(cases_needed: int | None) -> str:
    if cases_needed:
        return f"If further cases go alike, it takes about {cases_needed:,} cases in all."
    return "No number of cases is likely to do. Improve the team, and test it on new cases."


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
