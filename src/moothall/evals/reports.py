"""What an eval found, and how two compare."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, Self, get_args

from pydantic import ValidationError

from moothall.errors import SetupError, require_format
from moothall.evals.scoring.scorers import Score
from moothall.formats.text import read_text
from moothall.protocol.log.facts import Status
from moothall.protocol.log.studies import Estimate
from moothall.protocol.values import Json, Value
from moothall.protocol.work.spending import Cost, Usage
from moothall.rules import statistics

Grade = Literal["right", "wrong", "withheld", "unscored"]
GRADES: tuple[Grade, ...] = get_args(Grade)


class Trial(Value):
    """One run of one case."""

    id: str
    repeat: int
    digest: str
    """Of what the team was given."""
    goal: str
    room: str
    status: Status
    grade: Grade
    reason: str
    """Why it is not right."""
    answer: str | None
    expected: Json
    scores: list[Score]
    attempts: int
    usage: Usage
    coordination_tokens: int
    seconds: float


class Change(Value):
    id: str
    goal: str
    ours: list[Trial]
    theirs: list[Trial]


class Comparison(Value):
    """On the cases that both have finished, paired by id and goal, or else by all that is asked.

    A difference is our share minus theirs.
    """

    against: "EvalReport"
    pairs: int
    differences: dict[Grade, Estimate]
    better: int
    worse: int
    """The cases that we got right more often than they did, and less often."""
    chance: float
    """How likely a split at least this uneven is between two that are equally good."""
    rescored: int
    """How many cases differ in `expected` or in their scorers, which spoils the comparison."""
    changes: list[Change]


class EvalReport(Value):
    """The four grades add up to `cases`, in which each repeat counts."""

    format: Literal["moothall-report/1"] = "moothall-report/1"
    team: str
    models: list[str]
    cases: int
    right: int
    wrong: int
    """Delivered, and turned down by a scorer."""
    withheld: int
    unscored: int
    """Delivered, with no scorer or one that could not tell."""
    repeats: int
    shares: dict[Grade, Estimate]
    means: dict[str, float]
    """Of each scorer's values. A withheld answer counts as 0."""
    usage: Usage
    """The team's, replayed calls included."""
    coordination: float
    """As a share of its tokens."""
    scoring: Usage
    paid: Cost
    """For all calls that were not replayed: the team's, the scorers' and unfinished rooms'."""
    seconds: float
    """The running time of the rooms, summed."""
    unfinished: int
    stopped: Literal["budget", "setup"] | None
    problems: list[str]
    """Why some are unfinished."""
    trials: list[Trial]
    comparison: Comparison | None = None

    @classmethod
    def from_trials(cls, trials: Sequence[Trial], **more: object) -> Self:
        cases = _by(trials, lambda trial: trial.id).values()
        usage = sum((trial.usage for trial in trials), Usage())
        coordination = sum(trial.coordination_tokens for trial in trials)
        found: dict[Any, object] = {
            "cases": len(trials),
            **dict.fromkeys(GRADES, 0),
            **Counter(trial.grade for trial in trials),
            "shares": {
                grade: statistics.share([[t.grade == grade for t in own] for own in cases])
                for grade in GRADES
            },
            "means": _means(trials),
            "usage": usage,
            "coordination": round(coordination / (usage.tokens or 1), 4),
            "seconds": round(sum(trial.seconds for trial in trials), 3),
            "trials": trials,
        }
        return cls.model_validate({**found, **more})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """From what `moothall eval --json` has printed."""
        try:
            return cls.model_validate_json(read_text(Path(path)))
        except ValidationError as error:
            for found in (each["input"] for each in error.errors() if each["loc"] == ("format",)):
                require_format(path, found, cls.model_fields["format"].default)
            raise SetupError(
                f"{path} is no report. Save one with `moothall eval --json`."
            ) from None

    @property
    def title(self) -> str:
        return f"{self.team} ({', '.join(self.models)})" if self.models else self.team

    def compared_with(self, other: "EvalReport") -> Self:
        """This report, with its `comparison`."""
        named, alike = _by(other.trials, _name), _by(other.trials, lambda trial: trial.digest)
        pairs = [
            (own, theirs)
            for own in _by(self.trials, _name).values()
            if (theirs := named.get(_name(own[0])) or alike.get(own[0].digest))
        ]
        if not pairs:
            raise SetupError("The two evals have no case in common. Run both on the same cases.")
        gains = {g: [_share(one, g) - _share(two, g) for one, two in pairs] for g in GRADES}
        better, worse = (sum(sign * gain > 0 for gain in gains["right"]) for sign in (1, -1))
        comparison = Comparison(
            against=other.model_copy(update={"comparison": None}),
            pairs=len(pairs),
            differences={grade: statistics.difference(gains[grade]) for grade in GRADES},
            better=better,
            worse=worse,
            chance=round(statistics.sign_test(better, worse), 6),
            rescored=sum(_scoring(one[0]) != _scoring(two[0]) for one, two in pairs),
            changes=[
                Change(id=one[0].id, goal=one[0].goal, ours=one, theirs=two)
                for (one, two), *own in zip(pairs, *gains.values(), strict=True)
                if any(own)
            ],
        )
        return self.model_copy(update={"comparison": comparison})

    def shortfalls(self, min_right: float = 0, max_wrong: float = 1) -> list[str]:
        """An answer that nothing has scored may be wrong, and counts as that."""
        right, wrong = (n / (self.cases or 1) for n in (self.right, self.wrong + self.unscored))
        found = {
            f"{self.unfinished} cases are unfinished. {' '.join(self.problems)}": self.unfinished,
            f"{right:.1%} are right, under the {min_right:.1%} asked for.": right < min_right,
            f"{wrong:.1%} are wrong or unscored, over the {max_wrong:.1%} allowed.": wrong
            > max_wrong,
        }
        return [text for text, applies in found.items() if applies]

    def require(self, *, min_right: float = 0, max_wrong: float = 1) -> None:
        """For a test: raise an AssertionError, which names the cases, unless these shares hold."""
        __tracebackhide__ = True
        if shortfalls := self.shortfalls(min_right, max_wrong):
            missed = [trial for trial in self.trials if trial.grade != "right"][:20]
            lines = (f"{t.id}: {t.grade} in room {t.room}. {t.reason:.200}" for t in missed)
            raise AssertionError("\n".join([*shortfalls, *lines]))


def _by(trials: Iterable[Trial], key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def _name(trial: Trial) -> str:
    return f"{trial.id} {trial.goal}"


def _scoring(trial: Trial) -> object:
    return trial.expected, [score.scorer for score in trial.scores]


def _share(trials: Sequence[Trial], grade: Grade) -> float:
    return fmean(trial.grade == grade for trial in trials)


def _means(trials: Sequence[Trial]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for score in (score for trial in trials for score in trial.scores):
        if score.value is not None:
            values.setdefault(score.scorer, []).append(score.value)
    return {scorer: round(fmean(own), 4) for scorer, own in values.items()}
