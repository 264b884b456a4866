"""The `recompute` check: solve the problem a second time, and compare the results."""

from dataclasses import dataclass
from typing import ClassVar

from moothall.checks.agreement.solutions import Pool, kept_for_room, without_members_files
from moothall.checks.check import Check
from moothall.checks.judged.opinion import choose_judge
from moothall.models.spec import ModelLadder, ModelSpec
from moothall.parsing.quantities import find_result_value, is_same_number
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.prompts.solve_by_script import ScriptSolution, solve_by_script
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.tools.core.tool import ToolError
from moothall.tools.python import Python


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
        scripts = _Scripts(work, draft.question)
        pool = kept_for_room(work, self.key, Pool[ScriptSolution])
        ours = ScriptSolution("", given)
        if not pool.tally(scripts, ours).allies:
            model = await choose_judge(work, self.model)
            await pool.add(scripts, model, (await resources.open_model(model)).spec.name)

        tally = pool.tally(scripts, ours)
        for model_name, (script, result) in tally.allies:
            work.context.disclose(models=[model_name])  # perhaps called for an earlier draft
            reason = f"A script that was written independently gives {result:f} too."
            sandbox = resources.isolation
            return Verdict("pass", reason, evidence=script, sandbox=sandbox, score=tally.share)
        if not pool.solutions:
            return Verdict("inconclusive", "The checker could not write a script that works.")
        reason = "Worked out independently, the problem has another result. Work it out afresh."
        return Verdict("reject", reason, sandbox=resources.isolation)


@dataclass(frozen=True)
class _Scripts:
    """Solutions that are scripts, which print a number."""

    work: Work
    problem: str

    async def solve(self, model: ModelSpec, number: int) -> ScriptSolution | None:
        work = without_members_files(self.work)
        return await solve_by_script(work, model, self.problem, self._run, vary=True)

    def agree(self, one: ScriptSolution, other: ScriptSolution) -> bool:
        return is_same_number(one.result, other.result)

    async def _run(self, script: str) -> str | None:
        try:
            return (await Python().run(script, {}, self.work.context.resources)).text
        except ToolError:
            return None
