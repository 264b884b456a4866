"""Run each check on drafts that are known to be right or wrong, and count its mistakes."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator

from moothall.checks.check import Check
from moothall.client.address import HubAddress
from moothall.errors import SetupError
from moothall.evals import statistics
from moothall.evals.budget import EvalBudget, SpendingTracker
from moothall.evals.cases.case import Case, Text, load_case_file
from moothall.evals.check_runner import open_check_runner
from moothall.evals.run.runner import DEFAULT_CONCURRENCY
from moothall.evals.statistics import Estimate
from moothall.models.replay import Replayer
from moothall.protocol.values import Value
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Usage
from moothall.protocol.work.tool_uses import Observation, Source, ToolIntent, Use
from moothall.protocol.work.verdicts import Outcome, Verdict
from moothall.store.local.recording import Recording
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import gather_or_cancel

Label = Literal["right", "wrong"]
ALL_CHECKS = "all together"
_LABELS = {
    **dict.fromkeys(("right", "correct", "good", "pass", "true", "yes", "1"), "right"),
    **dict.fromkeys(("wrong", "incorrect", "bad", "reject", "fail", "false", "no", "0"), "wrong"),
}


def _parse_label(given: Any) -> str:
    label = _LABELS.get(str(given).strip().casefold())
    if label is None:
        raise ValueError(f"Cannot use the label {given!r:.40}. Write right or wrong")
    return label


class LabelledDraft(Case):
    """A case with a draft, and whether that draft is right."""

    plural: ClassVar[str] = "drafts"
    draft: Text
    label: Annotated[Label, BeforeValidator(_parse_label)]
    sources: dict[str, str] = {}
    """The passages that it may cite, by name."""

    @property
    def uses(self) -> list[Use]:
        """The sources, as if a tool had retrieved them."""
        sources = tuple(Source(name, text) for name, text in self.sources.items())
        intent = ToolIntent(key="given", tool="sources", arguments={})
        use = Use(intent=intent, observation=Observation(key="given", text="", sources=sources))
        return [use] if sources else []


class DraftVerdict(Value):
    """One check's verdict on one draft, beside the draft's label."""

    id: str
    label: Label
    outcome: Outcome
    reason: str


class CheckCalibration(Value):
    """How often one check was mistaken, of the drafts on which it could tell."""

    check: str
    right: int
    """How many right drafts it passed or rejected."""
    wrong: int
    """How many wrong drafts it passed or rejected."""
    passed_wrong: int
    rejected_right: int
    inconclusive: int
    passed_wrong_share: Estimate
    """As a share of `wrong`."""
    rejected_right_share: Estimate
    """As a share of `right`."""
    mistakes: list[DraftVerdict]
    """Its mistaken verdicts, and its inconclusive ones."""

    @classmethod
    def from_verdicts(
        cls, check: str, drafts: Sequence[LabelledDraft], verdicts: Sequence[Verdict]
    ) -> Self:
        rows = [
            DraftVerdict(
                id=draft.id, label=draft.label, outcome=verdict.outcome, reason=verdict.reason
            )
            for draft, verdict in zip(drafts, verdicts, strict=True)
        ]
        decided = [row for row in rows if row.outcome != "inconclusive"]
        was_passed = [row.outcome == "pass" for row in decided if row.label == "wrong"]
        was_rejected = [row.outcome == "reject" for row in decided if row.label == "right"]
        correct = {("right", "pass"), ("wrong", "reject")}
        return cls(
            check=check,
            right=len(was_rejected),
            wrong=len(was_passed),
            passed_wrong=sum(was_passed),
            rejected_right=sum(was_rejected),
            inconclusive=len(rows) - len(decided),
            passed_wrong_share=statistics.share([[each] for each in was_passed]),
            rejected_right_share=statistics.share([[each] for each in was_rejected]),
            mistakes=[row for row in rows if (row.label, row.outcome) not in correct],
        )


class CalibrationReport(Value):
    """What `moothall calibrate` found: a row for each check, and one for all together."""

    drafts: int
    checks: list[CheckCalibration]
    usage: Usage


def load_drafts(path: Path, team: LoadedTeam, limit: int | None) -> list[LabelledDraft]:
    """Read a file of labelled drafts. One without a goal gets the team's."""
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
    """Measure each of the team's checks by itself, and all together as the gate applies them."""
    checks = _select_checks(team, drafts)
    spending = SpendingTracker(EvalBudget())
    slots = asyncio.Semaphore(team.local_model_slots or DEFAULT_CONCURRENCY)
    with Recording(afresh=fresh) as recording:
        async with open_check_runner(team, address) as runner:

            async def run_checks(draft: LabelledDraft) -> list[Verdict]:
                run = partial(
                    runner.run,
                    case=draft,
                    draft=Completion(draft.draft),
                    uses=draft.uses,
                    on_event=partial(spending.count, scoring=True),
                )
                async with slots:
                    verdicts = [
                        await run(check, replayer=Replayer(recording, "calibration"))
                        for check in checks
                    ]
                on_draft()
                return verdicts

            for draft in drafts:
                with draft.named_in_errors():
                    for check in checks:
                        await runner.validate(check, draft)
            by_draft = await gather_or_cancel(map(run_checks, drafts))

    calibrations = [
        CheckCalibration.from_verdicts(check.label, drafts, verdicts)
        for check, verdicts in zip(checks, zip(*by_draft, strict=True), strict=True)
    ]
    if len(checks) > 1:
        worst = [min(verdicts, key=_leniency) for verdicts in by_draft]
        calibrations.append(CheckCalibration.from_verdicts(ALL_CHECKS, drafts, worst))
    return CalibrationReport(drafts=len(drafts), checks=calibrations, usage=spending.scoring)


def _select_checks(team: LoadedTeam, drafts: Sequence[LabelledDraft]) -> list[Check]:
    """Return the checks on answers, without those that read an input which no draft has."""
    checks = [check for check in team.spec.checks if check.scope != "tasks"]
    if not checks:
        raise SetupError(f"{team.spec.name} has no check on its answers. Name one with --check.")
    inputs = {name for draft in drafts for name in draft.inputs}
    runnable = [check for check in checks if not check.reads or check.reads in inputs]
    return runnable or checks  # if none can run, validating them says which input is missing


def _leniency(verdict: Verdict) -> int:
    return ("reject", "inconclusive", "pass").index(verdict.outcome)
