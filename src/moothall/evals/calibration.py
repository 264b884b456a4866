"""Check the checker: put drafts that are known to be right or wrong to each check."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator

from moothall.checks.check import Check
from moothall.client.address import HubAddress
from moothall.errors import SetupError
from moothall.evals.budget import EvalBudget, SpendingTracker
from moothall.evals.cases.case import Case, Text, load_case_file
from moothall.evals.check_runner import open_check_runner
from moothall.evals.run.runner import DEFAULT_CONCURRENCY
from moothall.models.replay import Replayer
from moothall.protocol.log.studies import Estimate
from moothall.protocol.values import Value
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Usage
from moothall.protocol.work.tool_uses import Observation, Source, ToolIntent, Use
from moothall.protocol.work.verdicts import Outcome, Verdict
from moothall.rules import statistics
from moothall.store.local.recording import Recording
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import gather_or_cancel

Label = Literal["right", "wrong"]
ALL_CHECKS = "all together"
_LABELS = {
    **dict.fromkeys(("right", "correct", "good", "pass", "true", "yes", "1"), "right"),
    **dict.fromkeys(("wrong", "incorrect", "bad", "reject", "fail", "false", "no", "0"), "wrong"),
}


def _label(given: Any) -> str:
    if (label := _LABELS.get(str(given).strip().casefold())) is None:
        raise ValueError(f"Cannot use the label {given!r:.40}. Write right or wrong")
    return label


class LabelledDraft(Case):
    plural: ClassVar[str] = "drafts"
    draft: Text
    label: Annotated[Label, BeforeValidator(_label)]
    sources: dict[str, str] = {}
    """The passages that it may cite, by name."""

    @property
    def uses(self) -> list[Use]:
        sources = tuple(Source(name, text) for name, text in self.sources.items())
        intent = ToolIntent(key="given", tool="sources", arguments={})
        use = Use(intent=intent, observation=Observation(key="given", text="", sources=sources))
        return [use] if sources else []


class DraftVerdict(Value):
    id: str
    label: Label
    outcome: Outcome
    reason: str


class CheckCalibration(Value):
    check: str
    right: int
    wrong: int
    """How many drafts of each label it passed or rejected."""
    passed_wrong: int
    rejected_right: int
    inconclusive: int
    passed_wrong_share: Estimate
    """As a share of the wrong drafts."""
    rejected_right_share: Estimate
    mistakes: list[DraftVerdict]
    """And those on which it could not tell."""

    @classmethod
    def from_verdicts(cls, check: str, rulings: Sequence[DraftVerdict]) -> "CheckCalibration":
        told = [ruling for ruling in rulings if ruling.outcome != "inconclusive"]
        passed = [r.outcome == "pass" for r in told if r.label == "wrong"]
        rejected = [r.outcome == "reject" for r in told if r.label == "right"]
        sound = {("right", "pass"), ("wrong", "reject")}
        return cls(
            check=check,
            right=len(rejected),
            wrong=len(passed),
            passed_wrong=sum(passed),
            rejected_right=sum(rejected),
            inconclusive=len(rulings) - len(told),
            passed_wrong_share=statistics.share([[each] for each in passed]),
            rejected_right_share=statistics.share([[each] for each in rejected]),
            mistakes=[r for r in rulings if (r.label, r.outcome) not in sound],
        )


class CalibrationReport(Value):
    drafts: int
    checks: list[CheckCalibration]
    usage: Usage


def load_drafts(path: Path, team: LoadedTeam, limit: int | None) -> list[LabelledDraft]:
    drafts = load_case_file(LabelledDraft, path, team.spec.inputs, limit)
    return [draft.with_goal(team.spec) for draft in drafts]


async def calibrate(
    team: LoadedTeam,
    drafts: Sequence[LabelledDraft],
    address: HubAddress | None,
    *,
    fresh: bool = False,
    on_draft: Callable[[], object] = lambda: None,
) -> CalibrationReport:
    """Each of the team's checks by itself, and then all of them as the gate would have it."""
    checks = [check for check in team.spec.checks if check.scope != "tasks"]
    checks = [
        c for c in checks if not c.reads or any(c.reads in d.inputs for d in drafts)
    ] or checks
    if not checks:
        raise SetupError(f"{team.spec.name} has no check on its answers. Name one with --check.")
    purse, places = (
        SpendingTracker(EvalBudget()),
        asyncio.Semaphore(team.local_model_slots or DEFAULT_CONCURRENCY),
    )
    with Recording(afresh=fresh) as recording:
        async with open_check_runner(team, address) as bench:

            async def put(draft: LabelledDraft) -> list[Verdict]:
                async with places:
                    verdicts = [await examine(draft, check) for check in checks]
                on_draft()
                return verdicts

            async def examine(draft: LabelledDraft, check: Check) -> Verdict:
                return await bench.run(
                    check,
                    case=draft,
                    draft=Completion(draft.draft),
                    uses=draft.uses,
                    replayer=Replayer(recording, "calibration"),
                    listener=partial(purse.count, scoring=True),
                )

            for draft in drafts:
                with draft.named_in_errors():
                    for check in checks:
                        await bench.validate(check, draft)
            table = await gather_or_cancel(map(put, drafts))

    named = [(check.label, [row[n] for row in table]) for n, check in enumerate(checks)]
    named += [(ALL_CHECKS, [min(row, key=_severity) for row in table])] * (len(checks) > 1)
    found = [
        CheckCalibration.from_verdicts(name, list(map(_ruling, drafts, own))) for name, own in named
    ]
    return CalibrationReport(drafts=len(drafts), checks=found, usage=purse.scoring)


def _severity(verdict: Verdict) -> int:
    return ("reject", "inconclusive", "pass").index(verdict.outcome)


def _ruling(draft: LabelledDraft, verdict: Verdict) -> DraftVerdict:
    return DraftVerdict(
        id=draft.id, label=draft.label, outcome=verdict.outcome, reason=verdict.reason
    )
