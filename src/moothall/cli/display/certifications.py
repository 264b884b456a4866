"""Print a certification, with a plot of the bound against the share that is delivered."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from moothall.cli.display.output import format_cost, print_table, sanitize

if TYPE_CHECKING:
    from moothall.evals.certification.report import Certification, CurvePoint

_COLUMNS = 50
_ROWS = 10
_MAX_TABLE_ROWS = 10


def print_certification(report: "Certification", max_wrong: float) -> None:
    """Print the thresholds as a plot and a table, and then what they show."""
    certificate = report.certificate
    chosen = certificate.threshold if certificate else None
    if report.curve:
        print(*_plot(report.curve, max_wrong, chosen), "", sep="\n")
        _print_thresholds(report.curve, chosen)
        print()
    if report.repeated:
        print(f"{report.repeated:,} cases repeat others, and count once.")
    if report.spent:
        print(f"{report.spent:,} cases have tested another team or version, and do not count.")
    if report.attempt > 1:
        print(f"This is attempt {report.attempt} for this version, so its test is stricter.")
    if report.usage.calls:
        print(f"Team: {format_cost(report.usage)}")
    if certificate is None:
        print(sanitize(f"{report.team} is not certified. {report.reason}"))
        return
    print(sanitize(f"{report.team} is certified: {certificate}."))
    withheld = f", and withholds answers that score under {chosen:g}" if chosen else ""
    print(f"It delivers {report.delivered_share:.0%} of such cases{withheld}.")


def _print_thresholds(curve: Sequence["CurvePoint"], chosen: float | None) -> None:
    spread = curve[:: -math.ceil(len(curve) / _MAX_TABLE_ROWS)]
    rows = [
        (
            f"{point.threshold:g}",
            f"{point.delivered:,} ({point.delivered_share:.0%})",
            f"{point.wrong:,}",
            f"{point.bound:.1%}",
            "certified" if point.threshold == chosen else "",
        )
        for point in curve
        if point in spread or point.threshold == chosen
    ]
    print_table(("THRESHOLD", "DELIVERED", "WRONG", "BOUND", ""), rows)


def _plot(curve: Sequence["CurvePoint"], max_wrong: float, chosen: float | None) -> Iterator[str]:
    """Yield the plot's lines. `^` marks a bound that is off the scale."""
    top = min(max(2 * max_wrong, 1.25 * curve[-1].bound), 1)
    grid = [[" "] * (_COLUMNS + 1) for _ in range(_ROWS + 1)]
    grid[round(max_wrong / top * _ROWS)] = ["-"] * (_COLUMNS + 1)
    for point in sorted(curve, key=lambda point: point.threshold == chosen):
        mark = "O" if point.threshold == chosen else "^" if point.bound > top else "*"
        row = round(min(point.bound / top, 1) * _ROWS)
        grid[row][round(point.delivered_share * _COLUMNS)] = mark
    yield "Bound on wrong answers (* a threshold, O the certified one, --- the aim)"
    for row in range(_ROWS, -1, -1):
        label = "" if row % 2 else f"{top * row / _ROWS:.1%}"
        yield f"{label:>6} |{''.join(grid[row])}".rstrip()
    yield f"{'':>6} +{'-' * (_COLUMNS + 1)}"
    yield f"{'':>8}{'0%':<{_COLUMNS // 2 - 1}}{'50%':<{_COLUMNS // 2 - 1}}100% of cases delivered"
