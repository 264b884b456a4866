"""Work the problem out a second time, and hold the draft's result to that."""

from dataclasses import replace
from decimal import Decimal
from typing import ClassVar, NamedTuple

from moothall.checks.check import Check
from moothall.checks.opinions import judging_model
from moothall.client.kit import Kit
from moothall.client.work import Draft, Work, askers_files
from moothall.models.spec import Ladder
from moothall.protocol.verdicts import EvidenceKind, Verdict
from moothall.reading.quantities import is_same_number, last_number
from moothall.tools.python import Python
from moothall.tools.sums import work_out
from moothall.tools.tool import ToolError


class _Script(NamedTuple):
    code: str
    model: str


class Recompute(Check):
    """A model that has not seen the draft writes a script, which gives the draft's last number."""

    key: ClassVar[str] = "recompute"
    kind: ClassVar[EvidenceKind] = "judged"
    """The script is run, but it is only a model's reading of the problem."""
    model: Ladder | None = None
    """By default, one of the team's that did not write the draft, if it has one."""

    async def prepare(self, kit: Kit) -> None:
        await Python().prepare(kit)
        await kit.model(kit.models(self.model)[-1])

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if (given := last_number(draft.text, draft.question)) is None:
            return Verdict(
                "reject",
                "The draft ends in no number that is plainly its result. State one, in digits.",
            )
        kit = work.meter.kit

        async def run(script: str) -> str | None:
            try:
                return (await Python().run(script, {}, kit)).text
            except ToolError:
                return None

        known = _scripts_so_far(work, draft.question)
        if not any(is_same_number(given, result) for result in known):
            model = await judging_model(work, self.model)
            # A member's file may hold the very working that is to be checked.
            alone = replace(work, artifacts=askers_files(work))
            if found := await work_out(alone, model, draft.question, run, vary=True):
                known[found.result] = _Script(found.script, (await kit.model(model)).spec.name)
        for result, script in known.items():
            if is_same_number(given, result):
                work.meter.disclose(models=[script.model])  # perhaps called for an earlier draft
                why = f"A script that was written independently gives {result:f} too."
                return Verdict("pass", why, evidence=script.code, sandbox=kit.isolation)
        if not known:
            return Verdict("inconclusive", "The checker could not write a script that works.")
        why = "Worked out independently, the problem has another result. Work it out afresh."
        return Verdict("reject", why, sandbox=kit.isolation)


def _scripts_so_far(work: Work, question: str) -> dict[Decimal, _Script]:
    """By their results. They stay out of the room's state, where an author could read them."""
    kept, key = work.meter.kit.kept, f"recompute {work.room} {work.brief.member} {question}"

    async def forget() -> None:
        kept.pop(key, None)

    work.line.client.afterwards(work.room, key, forget)
    scripts: dict[Decimal, _Script] = kept.setdefault(key, {})
    return scripts
