"""Hold each of a draft's claims against the passages that it cites, with an entailment model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from moothall.checks.grounded import phrases
from moothall.checks.grounded.claims import Claim
from moothall.checks.grounded.sources import Sources
from moothall.checks.grounded.support import Support
from moothall.checks.grounded.wording import Vocabulary, content_words, topic_words
from moothall.models.entailment.choice import english_model, multilingual_model
from moothall.models.entailment.model import EntailmentModel, Relation
from moothall.reading.languages import language_of

_SURELY_CONTRADICTED = 0.9
"""A probability."""
_CLAIM_TOKENS = 250
_MOST_NEW_TOPIC_WORDS = 2
_LABEL_TOKENS = 24

_FAULTS = {
    "contradicted": "is contradicted by {where}. Correct it, or leave it out.",
    "unsupported": "does not follow from {where}. Keep closer to what the passage says, cite the "
    "one that says it, or leave it out.",
    "too long": "is too long to test. Write it as several sentences.",
}
_NOT_TESTED = {
    "absence": "whether the sources really lack what the draft says they lack",
    "code": "code blocks, whose content was not tested as claims",
    "label": "headings or remarks that no passage bears out, though none contradicts them",
    "question": "what the draft's questions imply",
    "answer": "whether a bare answer is the one to its question, though no passage contradicts it",
    "computed": "whether computed figures are of what the draft says they are",
}


class ClaimTester:
    """Tests the claims of one draft, and keeps note of the models used and what went untested."""

    def __init__(self, sources: Sources, request: str, claims: Sequence[Claim]) -> None:
        self._sources = sources
        self._claims = claims
        self._everything = Vocabulary([request, *sources.everything])
        self._prose = " ".join(claim.text for claim in claims if claim.kind != "code")
        self._supports: dict[tuple[tuple[str, ...], str], Support] = {}
        self._vocabularies: dict[tuple[str, ...], Vocabulary] = {}
        self.models: dict[str, None] = {}
        self.unseen: dict[str, None] = {}

    def faults(self) -> Iterator[str]:
        """For each claim that fails, what its author is told."""
        for claim in self._claims:
            finding = self._examine(claim)
            if finding in _NOT_TESTED:
                self.unseen[_NOT_TESTED[finding]] = None
            elif finding in _FAULTS:
                where = " or ".join(f"[{name}]" for name in claim.cites[:5]) or "a tool's result"
                yield f'The claim "{claim.text:.200}" {_FAULTS[finding].format(where=where)}'

    def _examine(self, claim: Claim) -> str:
        """Either "holds", or a key of `_FAULTS` or of `_NOT_TESTED`."""
        if claim.kind in ("absence", "code"):
            return claim.kind
        if self._model(claim).count_tokens(claim.text) > _CLAIM_TOKENS:
            return "too long"
        if claim.kind in ("label", "question") and not topic_words(content_words(claim.text)):
            return "holds"
        if claim.kind == "question" and self._is_on_topic(claim):
            return "question"

        is_supported, relation = self._test(claim)
        if is_supported:
            return "holds"
        if relation.contradicted < _SURELY_CONTRADICTED:
            if claim.kind == "label" and self._is_label(claim):
                return "label"
            if claim.kind == "answer" and self._is_in_sources(claim):
                return "answer"
        if self._sources.computed_figures(claim.text, claim.cites) and self._sum_holds(claim):
            return "computed"
        return "contradicted" if relation.contradicted > 0.5 else "unsupported"

    def _test(self, claim: Claim) -> tuple[bool, Relation]:
        """Whether its passages bear the claim out, and how it stands to them."""
        model = self._model(claim)
        self.models[model.name] = None
        support = self._support(claim, model)
        return support.test(self._statement(claim), is_english=self._is_english(claim))

    def _statement(self, claim: Claim) -> str:
        """The claim after its context, unless that is a heading such as "Summary"."""
        topics = topic_words(content_words(claim.context))
        statement = f"{claim.context} {claim.text}"
        names_something = len(self._vocabulary(claim).lacks(" ".join(topics))) < len(topics)
        fits = self._model(claim).count_tokens(statement) <= _CLAIM_TOKENS
        is_needed = names_something or claim.kind == "answer" or not self._is_english(claim)
        return statement if is_needed and fits else claim.text

    def _is_in_sources(self, answer: Claim) -> bool:
        """A bare answer may take several steps of reasoning, which the model cannot follow."""
        is_yes_or_no = bool(phrases.YES_OR_NO.fullmatch(answer.text))
        return is_yes_or_no or not self._vocabulary(answer).lacks(answer.text)

    def _sum_holds(self, claim: Claim) -> bool:
        """The model cannot do sums, so it reads such a clause with "some" for the figure."""
        for clause in filter(str.strip, re.split(r"[;,]\s| and | but ", claim.text)):
            figures = self._sources.computed_figures(clause, claim.cites)
            for figure in figures:
                clause = clause.replace(figure, "some")
            part = replace(claim, text=clause)
            is_supported, relation = self._test(part)
            is_plausible = relation.contradicted < _SURELY_CONTRADICTED and self._is_on_topic(part)
            if not (is_supported or (figures and is_plausible)):
                return False
        return True

    def _is_label(self, claim: Claim) -> bool:
        is_short = self._model(claim).count_tokens(claim.text) <= _LABEL_TOKENS
        return is_short and self._is_on_topic(claim) and not phrases.says_something(claim.text)

    def _is_on_topic(self, claim: Claim) -> bool:
        """Whether it has next to no word that is not in the request or the sources."""
        if not self._is_english(claim):  # endings and translations would count as new words
            return self._model(claim).count_tokens(claim.text) <= _LABEL_TOKENS
        return len(topic_words(self._everything.lacks(claim.text))) <= _MOST_NEW_TOPIC_WORDS

    def _is_english(self, claim: Claim) -> bool:
        texts = (self._prose, claim.text, *self._sources.cited(claim.cites))
        return all(language_of(text) == "en" for text in texts)

    def _model(self, claim: Claim) -> EntailmentModel:
        if self._is_english(claim):
            return english_model()
        return multilingual_model(self._prose, *self._sources.cited(claim.cites))

    def _support(self, claim: Claim, model: EntailmentModel) -> Support:
        key = (claim.cites, model.name)
        if key not in self._supports:
            self._supports[key] = Support(self._sources.texts(claim.cites), model)
        return self._supports[key]

    def _vocabulary(self, claim: Claim) -> Vocabulary:
        if claim.cites not in self._vocabularies:
            self._vocabularies[claim.cites] = Vocabulary(self._sources.texts(claim.cites))
        return self._vocabularies[claim.cites]
