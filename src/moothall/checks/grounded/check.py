"""Run the stages of the `grounded` check, and turn their faults into a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar, Self

from pydantic import model_validator

from moothall.checks.check import Check
from moothall.checks.grounded.claims.extract import Claim, extract_claims
from moothall.checks.grounded.claims.prose import as_prose
from moothall.checks.grounded.entailment.findings import find_claim_faults
from moothall.checks.grounded.entailment.tester import ClaimTester
from moothall.checks.grounded.judge import judge_claims
from moothall.checks.grounded.literal import find_literal_faults, given_texts
from moothall.checks.grounded.sources import Sources
from moothall.errors import SetupError
from moothall.formats.reports import report_text
from moothall.formats.text import collapse_spaces, shorten
from moothall.models.entailment.languages import load_english_model
from moothall.models.spec import ModelLadder
from moothall.parsing.quotations.citations import split_cited_sentences
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.threads import run_in_thread

_MAX_FAULTS = 5
_CLAIMS_UNTESTED = "the draft's claims, apart from its citations, quotations and figures"


class Grounded(Check):
    """Each citation names a retrieved passage that bears out its claim, quotes and figures."""

    key: ClassVar[str] = "grounded"
    kind: ClassVar[EvidenceKind] = "grounded"
    judge: bool | None = None
    """By default, an entailment model on the CPU tests the claims. With `true` a language model
    does, and with `false` only citations, quotations and figures are checked."""
    model: ModelLadder | None = None
    """For `judge: true`. By default, the team's, and one that did not write the draft."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if self.model and not self.judge:
            raise ValueError("`model` is for `judge: true`. Add that, or remove it.")
        return self

    async def prepare(self, resources: RunResources) -> None:
        if self.judge is None:
            await run_in_thread(load_english_model)
        elif self.judge:
            await resources.open_model(resources.strongest_model(self.model))

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        sources = Sources(await work.context.read_author_tool_uses(), given_texts(draft, work))
        prose = as_prose(draft, sources.passages)
        sentences = await run_in_thread(split_cited_sentences, prose, sources.passages)
        # Only a test of claims can tell the asker's figure repeated from the same one affirmed.
        request = "" if self.judge is False else draft.question
        if faults := await run_in_thread(find_literal_faults, sentences, sources, request):
            return Verdict("reject", "\n".join(faults[:_MAX_FAULTS]))

        verdict = await self._test_claims(prose, draft.question, work, sources)
        if verdict.outcome != "pass":
            return verdict
        cited = dict.fromkeys(name for sentence in sentences for name in sentence.cites)
        shown = (f"[{name}] {text}" for name in cited for text in sources.passages[name])
        evidence = "\n".join(shorten(collapse_spaces(text), 400) for text in shown)
        has_unread = any(report_text(file) is None for file in draft.artifacts)
        files = ("the draft's files, other than .md and .txt",) if has_unread else ()
        return replace(verdict, evidence=evidence, unseen=(*verdict.unseen, *files))

    async def _test_claims(self, prose: str, request: str, work: Work, sources: Sources) -> Verdict:
        if self.judge is False:
            reason = "Its citations, quotes and figures hold."
            return Verdict("pass", reason, unseen=(_CLAIMS_UNTESTED,))
        claims = await run_in_thread(extract_claims, prose, request, sources.passages)
        if self.judge:
            return await judge_claims(work, claims, sources, self.model)
        return await run_in_thread(_test_by_entailment, claims, sources, request)


def _test_by_entailment(claims: Sequence[Claim], sources: Sources, request: str) -> Verdict:
    tester = ClaimTester(sources, request, claims)
    unseen: dict[str, None] = {}
    try:
        faults = list(islice(find_claim_faults(tester, unseen), _MAX_FAULTS))
    except SetupError as error:  # no model is to be had for this language
        return Verdict("inconclusive", str(error))
    model = ", ".join(tester.models_used) or None
    if faults:
        return Verdict("reject", "\n".join(faults), model=model)
    reason = "Its citations, quotes, figures and claims hold."
    weakest = min(tester.support, default=None)
    return Verdict("pass", reason, unseen=tuple(unseen), model=model, score=weakest)
