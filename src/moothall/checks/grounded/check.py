"""A draft against what its authors have really retrieved and computed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar, Self

from pydantic import model_validator

from moothall.checks.check import Check
from moothall.checks.grounded.claims import Claim, claims_in
from moothall.checks.grounded.entailing import faults_in
from moothall.checks.grounded.judging import judge_claims
from moothall.checks.grounded.literal import given_texts, literal_faults
from moothall.checks.grounded.prose import as_prose
from moothall.checks.grounded.sources import Sources
from moothall.checks.grounded.tester import ClaimTester
from moothall.client.kit import Kit
from moothall.client.tool_uses import authors_uses
from moothall.client.work import Draft, Work
from moothall.errors import SetupError
from moothall.models.entailment.choice import english_model
from moothall.models.spec import Ladder
from moothall.protocol.verdicts import EvidenceKind, Verdict
from moothall.reading.citations import sentences_of
from moothall.reading.reports import report_text
from moothall.reading.text import shorten
from moothall.threads import in_thread

_MOST_FAULTS = 5
_CLAIMS_UNTESTED = "the draft's claims, apart from its citations, quotations and figures"


class Grounded(Check):
    """Each citation names a retrieved passage that bears out its claim, quotes and figures."""

    key: ClassVar[str] = "grounded"
    kind: ClassVar[EvidenceKind] = "grounded"
    judge: bool | None = None
    """By default, an entailment model on the CPU tests the claims. With `true` a language model
    does, and with `false` only citations, quotations and figures are checked."""
    model: Ladder | None = None
    """For `judge: true`. By default, the team's, and one that did not write the draft."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if self.model and not self.judge:
            raise ValueError("`model` is for `judge: true`. Add that, or remove it.")
        return self

    async def prepare(self, kit: Kit) -> None:
        if self.judge is None:
            await in_thread(english_model)
        elif self.judge:
            await kit.model(kit.models(self.model)[-1])

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        sources = Sources(await authors_uses(work), given_texts(draft, work))
        prose = as_prose(draft, sources.passages)
        sentences = await in_thread(sentences_of, prose, sources.passages)
        # Only a test of claims can tell the asker's figure repeated from the same one affirmed.
        request = "" if self.judge is False else draft.question
        if faults := await in_thread(literal_faults, sentences, sources, request):
            return Verdict("reject", "\n".join(faults[:_MOST_FAULTS]))

        verdict = await self._test_claims(prose, draft.question, work, sources)
        if verdict.outcome != "pass":
            return verdict
        cited = dict.fromkeys(name for sentence in sentences for name in sentence.cites)
        shown = (f"[{name}] {text}" for name in cited for text in sources.passages[name])
        evidence = "\n".join(shorten(" ".join(text.split()), 400) for text in shown)
        has_unread = any(report_text(file) is None for file in draft.artifacts)
        files = ("the draft's files, other than .md and .txt",) if has_unread else ()
        return replace(verdict, evidence=evidence, unseen=(*verdict.unseen, *files))

    async def _test_claims(self, prose: str, request: str, work: Work, sources: Sources) -> Verdict:
        if self.judge is False:
            reason = "Its citations, quotes and figures hold."
            return Verdict("pass", reason, unseen=(_CLAIMS_UNTESTED,))
        claims = await in_thread(claims_in, prose, request, sources.passages)
        if self.judge:
            return await judge_claims(work, claims, sources, self.model)
        return await in_thread(_entail, claims, sources, request)


def _entail(claims: Sequence[Claim], sources: Sources, request: str) -> Verdict:
    tester = ClaimTester(sources, request, claims)
    unseen: dict[str, None] = {}
    try:
        faults = list(islice(faults_in(tester, unseen), _MOST_FAULTS))
    except SetupError as error:  # no model is to be had for this language
        return Verdict("inconclusive", str(error))
    model = ", ".join(tester.models) or None
    if faults:
        return Verdict("reject", "\n".join(faults), model=model)
    reason = "Its citations, quotes, figures and claims hold."
    return Verdict("pass", reason, unseen=tuple(unseen), model=model)
