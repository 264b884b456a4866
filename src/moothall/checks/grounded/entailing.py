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
from moothall.reading.quantities import Quantity

_SURELY_CONTRADICTED = 0.9
_NEARLY_ENTAILED = 0.2
"""Probabilities."""
_CLAIM_TOKENS = 250
_MOST_NEW_TOPIC_WORDS = 2
_LABEL_TOKENS = 24
_MOST_RIVALS = 4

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
    "referral": "advice to ask someone else",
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
        if claim.kind == "code":
            return "code"
        if self._model(claim).count_tokens(claim.text) > _CLAIM_TOKENS:
            return "too long"
        if claim.kind != "statement" and self._presumes_something(claim):
            return "unsupported"
        if claim.kind == "absence":
            return "contradicted" if self._is_there_after_all(claim) else "absence"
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
            if claim.kind == "referral" and self._is_short(claim):
                return "referral"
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
        statement = self._statement(claim)
        is_english = self._is_english(claim)
        is_supported, relation = support.test(statement, is_english=is_english)
        # The model is less sure of two things together than of each. A wrong match is near 0.
        is_near = relation.entailed >= _NEARLY_ENTAILED and relation.contradicted < _NEARLY_ENTAILED
        if is_near and not is_supported and claim.kind == "statement" and statement != claim.text:
            return support.test(claim.text, is_english=is_english)
        return is_supported, relation

    def _statement(self, claim: Claim) -> str:
        """The claim after its context, unless that is a heading such as "Summary"."""
        names = self._everything.names_in(claim.heading)
        is_just_a_name = names and names == content_words(claim.heading)
        is_about_heading = is_just_a_name and not self._everything.names_in(claim.text)
        if is_about_heading and not claim.context:
            claim = replace(claim, context=f"{claim.heading.rstrip(':')}:")
        topics = topic_words(content_words(claim.context))
        statement = f"{claim.context} {claim.text}"
        names_something = len(self._vocabulary(claim).lacks(" ".join(topics))) < len(topics)
        fits = self._model(claim).count_tokens(statement) <= _CLAIM_TOKENS
        answers = claim.kind == "answer" or phrases.ELLIPSIS.match(claim.text)
        languages = {language_of(text) for text in (self._prose, *self._sources.cited(claim.cites))}
        is_needed = names_something or answers or is_about_heading or len(languages) > 1
        return statement if is_needed and fits else claim.text

    def _is_in_sources(self, answer: Claim) -> bool:
        """A bare answer may take several steps of reasoning, which the model cannot follow."""
        if not phrases.YES_OR_NO.fullmatch(answer.text):
            return not self._vocabulary(answer).lacks(answer.text)
        is_explained = any(claim.kind == "statement" for claim in self._claims)
        is_covered = not topic_words(Vocabulary(self._sources.everything).lacks(answer.context))
        return is_explained or is_covered or bool(phrases.COMPARISON.search(answer.context))

    def _presumes_something(self, claim: Claim) -> bool:
        """As "Why did Reed resign?" does, where neither the request nor a passage says so."""
        presumed = phrases.PRESUMPTION.search(claim.text)
        if presumed is None or not topic_words(self._everything.lacks(presumed[0])):
            return False
        is_supported, _ = self._test(replace(claim, text=presumed[0].partition(" ")[2]))
        return not is_supported

    def _is_there_after_all(self, absence: Claim) -> bool:
        """Whether the passages give what they are said to lack. The model mistakes a "why"."""
        lacking = phrases.ABSENCE.sub("", absence.text)
        if "why" in lacking or topic_words(self._vocabulary(absence).lacks(lacking)):
            return False
        _, relation = self._test(absence)
        return relation.contradicted >= _SURELY_CONTRADICTED

    def _sum_holds(self, claim: Claim) -> bool:
        """The model cannot do sums, so it reads such a clause with "some" for the figure."""
        for clause in filter(str.strip, re.split(r"[;,]\s| and | but ", claim.text)):
            figures = self._sources.computed_figures(clause, claim.cites)
            if any(self._displaces(figure, replace(claim, text=clause)) for figure in figures):
                return False
            for figure in figures:
                clause = clause.replace(figure.written, "some")
            part = replace(claim, text=clause)
            is_supported, relation = self._test(part)
            is_plausible = relation.contradicted < _SURELY_CONTRADICTED and self._is_on_topic(part)
            if not (is_supported or (figures and is_plausible)):
                return False
        return True

    def _displaces(self, computed: Quantity, clause: Claim) -> bool:
        """Whether the passages say just this of a figure of their own.

        Twice the rent is not "the rent". A word of the clause's own may name what was worked out.
        """
        wording = content_words(re.sub(r"\d", "", clause.text.replace(computed.written, " ")))
        if topic_words(wording) != wording or self._vocabulary(clause).lacks(" ".join(wording)):
            return False
        rivals = self._sources.figures_like(computed, clause.text, clause.cites)[:_MOST_RIVALS]
        restored = (clause.text.replace(computed.written, rival) for rival in rivals)
        return any(self._test(replace(clause, text=text))[0] for text in restored)

    def _is_label(self, claim: Claim) -> bool:
        subjects = phrases.subjects_in(claim.text)
        if phrases.says_something(claim.text) or any(map(self._everything.names_in, subjects)):
            return False
        # Capitals, and nothing like a verb, are the marks of a title.
        is_title = not subjects and all(
            word[0].isupper() for word in topic_words(content_words(claim.text))
        )
        return self._is_short(claim) and self._is_on_topic(claim, spare=int(is_title))

    def _is_short(self, claim: Claim) -> bool:
        return self._model(claim).count_tokens(claim.text) <= _LABEL_TOKENS

    def _is_on_topic(self, claim: Claim, spare: int = 0) -> bool:
        """Whether it has next to no word that is not in the request or the sources."""
        if not self._is_english(claim):  # endings and translations would count as new words
            return self._is_short(claim)
        return len(topic_words(self._everything.lacks(claim.text))) <= _MOST_NEW_TOPIC_WORDS + spare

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
