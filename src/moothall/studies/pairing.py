"""Turn an eval's report into a study's items, pairing each answer with what it is compared to."""

from collections import Counter
from pathlib import Path

from moothall.evals.cases.case import load_cases
from moothall.evals.reports import EvalReport, Trial
from moothall.evals.scoring.scorers import acceptable_answers
from moothall.formats.decoding import read_text
from moothall.protocol.log.studies import Item

PEOPLE = "people"


def pair_answers(report: EvalReport, against: str | None) -> tuple[list[str], list[Item]]:
    """Return the names of the sides, and the items.

    `against` is the path of another report, or of cases with people's answers as `expected`. Or it
    is the word `people`, who then write their answers in the console.
    """
    ours = _first_answers(report)
    if against is None or against == PEOPLE:
        sides = [report.title, PEOPLE] if against else [report.title]
        return sides, [Item(room=trial.room) for trial in ours.values()]
    if not _is_report(against):
        return [report.title, PEOPLE], _pair_with_cases(report, against)

    other = EvalReport.read(against)
    theirs = _first_answers(other)
    other_side = Path(against).stem if other.title == report.title else other.title
    items = [Item(room=ours[case].room, rival=theirs[case].room) for case in ours if case in theirs]
    return [report.title, other_side], items


def count_unanswered(report: EvalReport, against: str | None) -> tuple[int, ...]:
    """Return, for each side that is a team, how many of all the cases it has no answer to."""
    reports = [report, EvalReport.read(against)] if against and _is_report(against) else [report]
    tried = len({trial.digest for each in reports for trial in each.trials})
    cases = max(tried, *(each.cases for each in reports))
    return tuple(cases - len(_first_answers(each)) for each in reports)


def _pair_with_cases(report: EvalReport, path: str) -> list[Item]:
    cases = [case for case in load_cases(path, {}, None) if case.expected not in (None, "", [])]
    goal_counts = Counter(trial.goal for trial in report.trials if trial.repeat == 1)
    items = []
    for trial in _first_answers(report).values():
        matching = [case for case in cases if case.goal in (trial.goal, "")]
        is_ambiguous = len(matching) > 1 or goal_counts[trial.goal] > 1
        if is_ambiguous or not all(case.goal for case in matching):
            matching = [case for case in matching if case.id == trial.id]
        items += [
            Item(room=trial.room, written=acceptable_answers(case.expected)[0]) for case in matching
        ]
    return items


def _is_report(path: str) -> bool:
    return path.lower().endswith(".json") and '"trials"' in read_text(Path(path))


def _first_answers(report: EvalReport) -> dict[str, Trial]:
    """Return the first trial of each case that delivered an answer, by the case's digest."""
    trials: dict[str, Trial] = {}
    for trial in report.trials:
        if trial.answer is not None:
            trials.setdefault(trial.digest, trial)
    return trials
