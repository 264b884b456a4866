"""Print the reports of evals, calibrations and studies as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from moothall.cli.display.output import format_cost, print_table, sanitize

if TYPE_CHECKING:
    from moothall.evals.calibration import CalibrationReport
    from moothall.evals.reports import Comparison, EvalReport, Trial
    from moothall.evals.statistics import Estimate
    from moothall.studies.views import Findings

_MAX_ROWS = 20


def print_report(report: "EvalReport") -> None:
    """Print the cases that were missed and the totals, or the comparison if there is one."""
    missed = [trial for trial in report.trials if trial.grade != "right"]
    if missed and not report.comparison:
        rows = [(t.id, t.grade, t.room, f"{t.reason:.70}") for t in missed]
        _print_first_rows(("CASE", "GRADE", "ROOM", "WHY"), rows)
    _print_totals(report)
    if comparison := report.comparison:
        print()
        _print_totals(comparison.against)
        print()
        _print_comparison(comparison)


def _print_totals(report: "EvalReport") -> None:
    repeats = f", counting {report.repeats} repeats of each" if report.repeats > 1 else ""
    print(sanitize(f"{report.title}: {report.cases} cases{repeats}"))
    counts = {grade: getattr(report, grade) for grade in report.shares}
    shown = [grade for grade, count in counts.items() if count or grade != "unscored"]
    rows = [(grade, str(counts[grade]), *_format_estimate(report.shares[grade])) for grade in shown]
    print_table(("", "COUNT", "SHARE", "95% INTERVAL"), rows)
    if exhausted := sum(trial.status == "exhausted" for trial in report.trials):
        print(f"Of the withheld, {exhausted} ran out of the team's `budget`.")
    if means := ", ".join(f"{name} {mean:.2f}" for name, mean in report.means.items()):
        print(sanitize(f"Mean scores: {means}"))
    print(f"Team: {format_cost(report.usage)}; {report.coordination:.0%} on coordination")
    if report.scoring.calls:
        print(f"Scoring: {format_cost(report.scoring)}")
    print(f"Paid: {report.paid.tokens:,} tokens, ${report.paid.usd:.4f}")
    seconds_per_case = report.seconds / (report.cases or 1)
    print(f"Time: {report.seconds:.1f} s in all, {seconds_per_case:.1f} s a case")


def _print_comparison(comparison: "Comparison") -> None:
    if comparison.changes:
        rows = [
            (c.id, _format_grades(c.ours), _format_grades(c.theirs), c.goal[:50])
            for c in comparison.changes
        ]
        _print_first_rows(("CASE", "FIRST", "SECOND", "GOAL"), rows)
    print(f"The first minus the second, on {comparison.pairs} cases:")
    differences = comparison.differences.items()
    gaps = [
        (grade, *_format_estimate(d, "+.1%"))
        for grade, d in differences
        if grade != "unscored" or d.value
    ]
    print_table(("", "DIFFERENCE", "95% INTERVAL"), gaps)
    print(
        f"The first is better on {comparison.better} cases, and worse on {comparison.worse} "
        f"(sign test: p = {comparison.chance:.2g})."
    )
    if comparison.rescored:
        print(f"Beware: {comparison.rescored} cases were not scored in the same way for both.")


def print_calibration(report: "CalibrationReport") -> None:
    """Print the checks' mistakes, and then each check's rates of error."""
    mistakes = [
        (mistake.id, mistake.label, each.check, mistake.outcome, f"{mistake.reason:.60}")
        for each in report.checks
        for mistake in each.mistakes
    ]
    if mistakes:
        _print_first_rows(("DRAFT", "LABEL", "CHECK", "VERDICT", "WHY"), mistakes)
    table = [
        (
            each.check,
            _format_fraction(each.passed_wrong, each.wrong, each.passed_wrong_share),
            _format_fraction(each.rejected_right, each.right, each.rejected_right_share),
            str(each.inconclusive),
        )
        for each in report.checks
    ]
    print_table(("CHECK", "WRONG PASSED", "RIGHT REJECTED", "INCONCLUSIVE"), table)
    print(f"{report.drafts} drafts, {format_cost(report.usage)}. In brackets are 95% intervals.")


def print_findings(findings: "Findings") -> None:
    """Print a study's ratings or win rates, and how far its raters agree."""
    sides = findings.plan.sides
    print(sanitize(f"{findings.plan.title}: {' against '.join(sides)}"))
    is_comparison = len(sides) > 1
    heading = f"WINS OF {sides[0]}" if is_comparison else "MEAN RATING"
    form = ".1%" if is_comparison else ".2f"
    rows = [
        (s.criterion, s.by, str(s.items), *_format_estimate(s.score, form))
        for s in findings.standings
    ]
    print_table(("CRITERION", "LABELLED BY", "ITEMS", sanitize(heading), "95% INTERVAL"), rows)
    for side, count in zip(sides, findings.plan.unanswered, strict=False):
        if count:
            print(sanitize(f"Left out, since {side} withheld or never ran them: {count} cases."))
    for each in findings.agreement:
        kappa = "" if each.kappa is None else f" (kappa {each.kappa:.2f})"
        between = " and a ".join(each.between)
        print(f"A {between} agree on {each.same:.0%} of {each.pairs} pairs of marks{kappa}.")


def _format_estimate(estimate: "Estimate", form: str = ".1%") -> tuple[str, str]:
    """Return two cells: the value, and its interval."""
    if estimate.value is None:
        return "-", "-"
    return f"{estimate.value:{form}}", f"{estimate.low:{form}} to {estimate.high:{form}}"


def _format_fraction(count: int, whole: int, share: "Estimate") -> str:
    value, interval = _format_estimate(share)
    return f"{count} of {whole}, {value} ({interval})"


def _format_grades(trials: list["Trial"]) -> str:
    return ", ".join(trial.grade for trial in trials)


def _print_first_rows(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> None:
    print_table(header, rows[:_MAX_ROWS])
    if len(rows) > _MAX_ROWS:
        print(f"… and {len(rows) - _MAX_ROWS} more, which --json lists.")
    print()
