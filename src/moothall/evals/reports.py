"""`EvalReport`: the grades, costs and intervals of an eval, and comparing two evals."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self, get_args

from pydantic import ValidationError

from moothall.errors import SetupError, require_format
from moothall.evals import statistics
from moothall.evals.scoring.scorers import Score
from moothall.evals.statistics import Estimate
from moothall.formats.decoding import read_text
from moothall.protocol.log.facts import Status
from moothall.protocol.values import Json, Value
from moothall.protocol.work.spending import Cost, Usage

Grade = Literal["right", "wrong", "withheld", "unscored"]
GRADES: tuple[Grade, ...] = get_args(Grade)


class Trial(Value):
    """One run of one case, with its grade."""

    id: str
    repeat: int
    digest: str
    """A digest of all that the team was given."""
    goal: str
    room: str
    status: Status
    grade: Grade
    reason: str
    """Why the grade is not `right`."""
    answer: str | None
    expected: Json
    scores: list[Score]
    attempts: int
    usage: Usage
    coordination_tokens: int
    seconds: float


class Change(Value):
    """A case that the two evals graded differently, with the trials of each."""

    id: str
    goal: str
    ours: list[Trial]
    theirs: list[Trial]


class Comparison(Value):
    """Two evals, compared on the cases that both have finished.

    Cases are paired by id and goal, or else by all that the team was given. A difference is our
    share minus theirs.
    """

    against: "EvalReport"
    """The other eval's report."""
    pairs: int
    """How many cases both have finished."""
    differences: dict[Grade, Estimate]
    better: int
    """The cases that we got right more often than they did."""
    worse: int
    """The cases that we got right less often than they did."""
    chance: float
    """How likely a split at least this uneven is between two that are equally good."""
    rescored: int
    """How many cases differ in `expected` or in their scorers, which spoils the comparison."""
    changes: list[Change]


class EvalReport(Value):
    """What an eval found. The four grades add up to `cases`."""

    format: Literal["moothall-report/1"] = "moothall-report/1"
    """The version of this JSON."""
    team: str
    """The team's name."""
    models: list[str]
    """The models that the team called."""
    cases: int
    """How many trials were graded. Each repeat of a case counts."""
    right: int
    """Answers that were delivered, and passed every scorer."""
    wrong: int
    """Answers that were delivered, and that a scorer rejected."""
    withheld: int
    """Trials that delivered no answer."""
    unscored: int
    """Answers that were delivered, with no scorer or one that could not tell."""
    repeats: int
    """How often each case was run."""
    shares: dict[Grade, Estimate]
    """Each grade's share of `cases`, with its 95% interval."""
    means: dict[str, float]
    """The mean of each scorer's values. A withheld answer counts as 0."""
    usage: Usage
    """The team's model calls, replayed ones included."""
    coordination: float
    """The share of the team's tokens that went on coordination."""
    scoring: Usage
    """The scorers' model calls."""
    paid: Cost
    """The cost of calls that were not replayed, by scorers and unfinished rooms too."""
    seconds: float
    """The running time of the rooms, summed."""
    unfinished: int
    """How many trials are still to be run."""
    stopped: Literal["budget", "setup"] | None
    """Why the eval stopped early: its budget, or a wrong setup or an outage."""
    problems: list[str]
    """Why some trials are unfinished, in words."""
    trials: list[Trial]
    """Every graded trial."""
    comparison: Comparison | None = None
    """Present after `compared_with`, or with `--against`."""

    @classmethod
    def from_trials(cls, trials: Sequence[Trial], **more: object) -> Self:
        """Add up the trials. `more` holds the fields that cannot be derived from them."""
        cases = _group_by(trials, lambda trial: trial.id).values()
        usage = sum((trial.usage for trial in trials), Usage())
        coordination = sum(trial.coordination_tokens for trial in trials)
        totals: dict[Any, object] = {
            "cases": len(trials),
            **dict.fromkeys(GRADES, 0),
            **Counter(trial.grade for trial in trials),
            "shares": {
                grade: statistics.share(
                    [[trial.grade == grade for trial in case] for case in cases]
                )
                for grade in GRADES
            },
            "means": _mean_scores(trials),
            "usage": usage,
            "coordination": round(coordination / (usage.tokens or 1), 4),
            "seconds": round(sum(trial.seconds for trial in trials), 3),
            "trials": trials,
        }
        return cls.model_validate({**totals, **more})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a report that `moothall eval --json` has printed."""
        try:
            return cls.model_validate_json(read_text(Path(path)))
        except ValidationError as error:
            for problem in error.errors():
                if problem["loc"] == ("format",):
                    require_format(path, problem["input"], cls.model_fields["format"].default)
            raise SetupError(
                f"{path} is no report. Save one with `moothall eval --json`."
            ) from None

    @property
    def title(self) -> str:
        """The team's name, with its models."""
        return f"{self.team} ({', '.join(self.models)})" if self.models else self.team

    def compared_with(self, other: "EvalReport") -> Self:
        """Return this report with a `comparison` against the other, case by case."""
        by_name = _group_by(other.trials, _case_name)
        by_content = _group_by(other.trials, lambda trial: trial.digest)
        pairs = []
        for name, ours in _group_by(self.trials, _case_name).items():
            if theirs := by_name.get(name) or by_content.get(ours[0].digest):
                pairs.append((ours, theirs))
        if not pairs:
            raise SetupError("The two evals have no case in common. Run both on the same cases.")

        gains = {
            grade: [_share(ours, grade) - _share(theirs, grade) for ours, theirs in pairs]
            for grade in GRADES
        }
        better = sum(gain > 0 for gain in gains["right"])
        worse = sum(gain < 0 for gain in gains["right"])
        comparison = Comparison(
            against=other.model_copy(update={"comparison": None}),
            pairs=len(pairs),
            differences={grade: statistics.difference(gains[grade]) for grade in GRADES},
            better=better,
            worse=worse,
            chance=round(statistics.sign_test(better, worse), 6),
            rescored=sum(_scoring_method(a[0]) != _scoring_method(b[0]) for a, b in pairs),
            changes=[
                Change(id=ours[0].id, goal=ours[0].goal, ours=ours, theirs=theirs)
                for place, (ours, theirs) in enumerate(pairs)
                if any(gains[grade][place] for grade in GRADES)
            ],
        )
        return self.model_copy(update={"comparison": comparison})

    def shortfalls(self, min_right: float = 0, max_wrong: float = 1) -> list[str]:
        """Return a sentence for each threshold missed. An unscored answer counts as wrong."""
        right = self.right / (self.cases or 1)
        wrong = (self.wrong + self.unscored) / (self.cases or 1)
        found = []
        if self.unfinished:
            found.append(f"{self.unfinished} cases are unfinished. {' '.join(self.problems)}")
        if right < min_right:
            found.append(f"{right:.1%} are right, under the {min_right:.1%} asked for.")
        if wrong > max_wrong:
            found.append(f"{wrong:.1%} are wrong or unscored, over the {max_wrong:.1%} allowed.")
        return found

    def require(self, *, min_right: float = 0, max_wrong: float = 1) -> None:
        """For a test: raise an AssertionError that names the cases, unless these shares hold."""
        __tracebackhide__ = True
        if shortfalls := self.shortfalls(min_right, max_wrong):
            missed = [trial for trial in self.trials if trial.grade != "right"][:20]
            lines = (f"{t.id}: {t.grade} in room {t.room}. {t.reason:.200}" for t in missed)
            raise AssertionError("\n".join([*shortfalls, *lines]))


def _group_by(trials: Iterable[Trial], key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def _case_name(trial: Trial) -> str:
    return f"{trial.id} {trial.goal}"


def _scoring_method(trial: Trial) -> object:
    return trial.expected, [score.scorer for score in trial.scores]


def _share(trials: Sequence[Trial], grade: Grade) -> float:
    return fmean(trial.grade == grade for trial in trials)


def _mean_scores(trials: Sequence[Trial]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for score in (score for trial in trials for score in trial.scores):
        if score.value is not None:
            values.setdefault(score.scorer, []).append(score.value)
    return {scorer: round(fmean(each), 4) for scorer, each in values.items()}
