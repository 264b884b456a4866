"""The `recompute` check: solve the problem a second time, and compare the results."""

from dataclasses import replace
from decimal import Decimal
from typing import ClassVar, NamedTuple

from moothall.checks.check import Check
from moothall.checks.judged.opinion import choose_judge
from moothall.models.spec import ModelLadder
from moothall.parsing.quantities import find_result_value, is_same_number
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.prompts.solve_by_script import solve_by_script
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work, askers_files
from moothall.tools.core.tool import ToolError
from moothall.tools.python import Python


class _Script(NamedTuple):
    code: str
    model: str


class Recompute(Check):
    """A model that has not seen the draft writes a script, which gives the draft's last number."""

    key: ClassVar[str] = "recompute"
    kind: ClassVar[EvidenceKind] = "judged"
    """The script is run, but it is only a model's reading of the problem."""
    model: ModelLadder | None = None
    """By default, one of the team's that did not write the draft, if it has one."""

    async def prepare(self, resources: RunResources) -> None:
        await Python().prepare(resources)
        await resources.open_model(resources.strongest_model(self.model))

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        given = find_result_value(draft.text, draft.question)
        if given is None:
            return Verdict(
                "reject",
                "The draft ends in no number that is plainly its result. State one, in digits.",
            )
        resources = work.context.resources

        async def run(script: str) -> str | None:
            try:
                return (await Python().run(script, {}, resources)).text
            except ToolError:
                return None

        known = _scripts_so_far(work, draft.question)
        if not any(is_same_number(given, result) for result in known):
            model = await choose_judge(work, self.model)
            # A member's file may hold the very working that is to be checked.
            alone = replace(work, artifacts=askers_files(work))
            if found := await solve_by_script(alone, model, draft.question, run, vary=True):
                opened = await resources.open_model(model)
                known[found.result] = _Script(found.script, opened.spec.name)
        for result, script in known.items():
            if is_same_number(given, result):
                work.context.disclose(models=[script.model])  # perhaps called for an earlier draft
                reason = f"A script that was written independently gives {result:f} too."
                return Verdict("pass", reason, evidence=script.code, sandbox=resources.isolation)
        if not known:
            return Verdict("inconclusive", "The checker could not write a script that works.")
        reason = "Worked out independently, the problem has another result. Work it out afresh."
        return Verdict("reject", reason, sandbox=resources.isolation)


def _scripts_so_far(work: Work, question: str) -> dict[Decimal, _Script]:
    """Return the scripts written for this question, by their results.

    They stay out of the room's state, where an author could read them.
    """
    cache = work.context.resources.cache
    key = f"recompute {work.room} {work.context.brief.member} {question}"

    async def forget() -> None:
        cache.pop(key, None)

    work.context.defer_until_stopped(key, forget)
    scripts: dict[Decimal, _Script] = cache.setdefault(key, {})
    return scripts
