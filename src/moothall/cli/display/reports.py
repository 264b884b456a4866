"""What evals, calibrations and studies have found, as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from moothall.cli.display.output import format_cost, print_table, sanitize

if TYPE_CHECKING:
    from moothall.evals.calibration import CalibrationReport
    from moothall.evals.reports import Comparison, EvalReport, Trial
    from moothall.protocol.log.studies import Estimate, Findings

_MOST_LISTED = 20


def print_report(report: "EvalReport") -> None:
    missed = [trial for trial in report.trials if trial.grade != "right"]
    if missed and not report.comparison:
        rows = [(t.id, t.grade, t.room, f"{t.reason:.70}") for t in missed]
        _print_some(("CASE", "GRADE", "ROOM", "WHY"), rows)
    _print_totals(report)
    if comparison := report.comparison:
        print()
        _print_totals(comparison.against)
        print()
        _print_comparison(comparison)


def _print_totals(report: "EvalReport") -> None:
    repeats = f", counting {report.repeats} repeats of each" * (report.repeats > 1)
    print(sanitize(f"{report.title}: {report.cases} cases{repeats}"))
    counts = {grade: getattr(report, grade) for grade in report.shares}
    shown = [grade for grade, count in counts.items() if count or grade != "unscored"]
    rows = [(grade, str(counts[grade]), *_cells(report.shares[grade])) for grade in shown]
    print_table(("", "COUNT", "SHARE", "95% INTERVAL"), rows)
    if exhausted := sum(trial.status == "exhausted" for trial in report.trials):
        print(f"Of the withheld, {exhausted} ran out of the team's `budget`.")
    if means := ", ".join(f"{name} {mean:.2f}" for name, mean in report.means.items()):
        print(sanitize(f"Mean scores: {means}"))
    print(f"Team: {format_cost(report.usage)}; {report.coordination:.0%} on coordination")
    if report.scoring.calls:
        print(f"Scoring: {format_cost(report.scoring)}")
    print(f"Paid: {report.paid.tokens:,} tokens, ${report.paid.usd:.4f}")
    print(
        f"Time: {report.seconds:.1f} s in all, {report.seconds / (report.cases or 1):.1f} s a case"
    )


def _print_comparison(comparison: "Comparison") -> None:
    if comparison.changes:
        rows = [(c.id, _grades(c.ours), _grades(c.theirs), c.goal[:50]) for c in comparison.changes]
        _print_some(("CASE", "FIRST", "SECOND", "GOAL"), rows)
    print(f"The first minus the second, on {comparison.pairs} cases:")
    differences = comparison.differences.items()
    gaps = [
        (grade, *_cells(d, "+.1%")) for grade, d in differences if grade != "unscored" or d.value
    ]
    print_table(("", "DIFFERENCE", "95% INTERVAL"), gaps)
    print(
        f"The first is better on {comparison.better} cases, and worse on {comparison.worse} "
        f"(sign test: p = {comparison.chance:.2g})."
    )
    if comparison.rescored:
        print(f"Beware: {comparison.rescored} cases were not scored in the same way for both.")


def print_calibration(found: "CalibrationReport") -> None:
    mistakes = [(c.check, m) for c in found.checks for m in c.mistakes]
    if rows := [(m.id, m.label, check, m.outcome, f"{m.reason:.60}") for check, m in mistakes]:
        _print_some(("DRAFT", "LABEL", "CHECK", "VERDICT", "WHY"), rows)
    table = [
        (
            each.check,
            _part(each.passed_wrong, each.wrong, each.passed_wrong_share),
            _part(each.rejected_right, each.right, each.rejected_right_share),
            str(each.inconclusive),
        )
        for each in found.checks
    ]
    print_table(("CHECK", "WRONG PASSED", "RIGHT REJECTED", "INCONCLUSIVE"), table)
    print(f"{found.drafts} drafts, {format_cost(found.usage)}. In brackets are 95% intervals.")


def print_findings(found: "Findings") -> None:
    sides = found.plan.sides
    print(sanitize(f"{found.plan.title}: {' against '.join(sides)}"))
    what, form = (f"WINS OF {sides[0]}", ".1%") if sides[1:] else ("MEAN RATING", ".2f")
    rows = [(s.criterion, s.by, str(s.items), *_cells(s.score, form)) for s in found.standings]
    print_table(("CRITERION", "LABELLED BY", "ITEMS", sanitize(what), "95% INTERVAL"), rows)
    for each in found.agreement:
        kappa = "" if each.kappa is None else f" (kappa {each.kappa:.2f})"
        between = " and a ".join(each.between)
        print(f"A {between} agree on {each.same:.0%} of {each.pairs} pairs of marks{kappa}.")


def _cells(estimate: "Estimate", form: str = ".1%") -> tuple[str, str]:
    if estimate.value is None:
        return "-", "-"
    return f"{estimate.value:{form}}", f"{estimate.low:{form}} to {estimate.high:{form}}"


def _part(count: int, whole: int, share: "Estimate") -> str:
    return "{} of {}, {} ({})".format(count, whole, *_cells(share))


def _grades(trials: list["Trial"]) -> str:
    return ", ".join(trial.grade for trial in trials)


def _print_some(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> None:
    print_table(header, rows[:_MOST_LISTED])
    if rows[_MOST_LISTED:]:
        print(f"… and {len(rows) - _MOST_LISTED} more, which --json lists.")
    print()
