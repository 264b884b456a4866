"""The `judge` check: a model, or a panel of models, reviews a draft against a checklist."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field

from moothall.checks.check import Check
from moothall.checks.judged.opinion import ask_opinion, choose_judge
from moothall.checks.judged.prompts import review_prompt
from moothall.errors import SetupError
from moothall.models.spec import ModelLadder, ModelSpec
from moothall.protocol.work.terms import JudgeTerms
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.prompts.summaries import summarise_history
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work


class Judge(Check):
    """A model holds the draft to a checklist drawn from the request, and to any rubric."""

    key: ClassVar[str] = "judge"
    kind: ClassVar[EvidenceKind] = "judged"
    rubric: str = Field(default="", kw_only=False)
    """What the draft must meet."""
    model: ModelLadder | None = None
    """A list is a panel. By default, the strongest of the team's models that did not write the
    draft."""
    agree: Literal["majority", "all"] = "majority"
    """How much of a panel must pass the draft."""

    def terms(self) -> JudgeTerms:
        if self.model:
            raise SetupError("With `by`, a judge uses that validator's model. Remove `model`.")
        return JudgeTerms(check="judge", rubric=self.rubric)

    async def prepare(self, resources: RunResources) -> None:
        models = resources.model_specs(self.model) if self.model else resources.model_specs()[-1:]
        for model in models:
            await resources.open_model(model)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        resources = work.context.resources
        panel = resources.model_specs(self.model) if self.model else [await choose_judge(work)]
        uses = await work.context.read_author_tool_uses()
        needed = len(panel) if self.agree == "all" else len(panel) // 2 + 1
        rubric = f"Pass it only if it meets this rubric: {self.rubric}" if self.rubric else ""

        async def ask_judge(number: int, model: ModelSpec) -> Verdict:
            summarised = await summarise_history(work, model)
            prompt = review_prompt(summarised, rubric, uses, tuning_for(model))
            return await ask_opinion(work, model, prompt, f"judge {number}")

        judges = [partial(ask_judge, number, model) for number, model in enumerate(panel, 1)]
        votes = await _collect_votes(judges, needed)
        winners = votes["pass" if len(votes["pass"]) >= needed else "reject"]
        tally = f"{len(votes['pass'])} for and {len(votes['reject'])} against"
        count = f"Of a panel of {len(panel)}, {tally}." if len(panel) > 1 else ""
        return Verdict(
            winners[0].outcome,
            " ".join(vote.reason for vote in winners),
            evidence=f"{count}\n{winners[0].evidence}".strip(),
            suggestion=" ".join(vote.suggestion for vote in winners).strip(),
        )


async def _collect_votes(
    judges: Sequence[Callable[[], Coroutine[Any, Any, Verdict]]], needed: int
) -> dict[str, list[Verdict]]:
    """Count votes in the judges' order, until the rest could not change the outcome.

    As many judges work at once as it takes to pass the draft, and each rejection starts one more.
    So a draft that passes costs no more than if they were asked in turn.
    """
    votes: dict[str, list[Verdict]] = {"pass": [], "reject": []}
    started: list[asyncio.Task[Verdict]] = []
    try:
        while len(votes["pass"]) < needed and len(votes["reject"]) <= len(judges) - needed:
            due = judges[len(started) : needed + len(votes["reject"])]
            started += [asyncio.create_task(judge()) for judge in due]
            vote = await started[len(votes["pass"]) + len(votes["reject"])]
            votes[vote.outcome].append(vote)
    finally:
        for task in started:
            task.cancel()
        await asyncio.gather(*started, return_exceptions=True)
    return votes
