"""Hold each of a draft's claims against the passages that it cites, with an entailment model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from moothall.checks.grounded import advice, phrases
from moothall.checks.grounded.answers import as_statement, compares_options, options_in
from moothall.checks.grounded.claims import Claim
from moothall.checks.grounded.naming import is_misnamed
from moothall.checks.grounded.presumptions import COMMONPLACE, past_facts_in, presumptions_in
from moothall.checks.grounded.sources import Sources
from moothall.checks.grounded.support import Support
from moothall.checks.grounded.wording import Vocabulary, content_words, topic_words
from moothall.models.entailment.choice import english_model, multilingual_model
from moothall.models.entailment.model import EntailmentModel, Relation
from moothall.reading.languages import language_of
from moothall.reading.quantities import Quantity, quantities_in

_SURELY_CONTRADICTED = 0.9
_NEARLY_ENTAILED = 0.2
"""Probabilities."""
_CLAIM_TOKENS = 250
_MOST_NEW_TOPIC_WORDS = 2
_LABEL_TOKENS = 24
_MOST_RIVALS = 4
_CLAUSE_END = re.compile(r"[;,]\s| and | but ")
_PLACEHOLDER = re.compile(r"\S*\w[/.@]\w\S*|[<$]\S+|(?i:\b(?:your|my|example)[- ][\w -]+)")

_FAULTS = {
    "contradicted": "is contradicted by {where}. Correct it, or leave it out.",
    "unsupported": "does not follow from {where}. Keep closer to what the passage says, cite the "
    "one that says it, or leave it out.",
    "presumes": "takes something for granted that is not in {where}. Leave that out, or ask "
    '"whether" it is so.',
    "misnamed": "gives a computed figure a name that does not fit its sum. Name it in the words "
    "that {where} has for the figures that went into it.",
    "too long": "is too long to test. Write it as several sentences.",
}
_NOT_TESTED = {
    "absence": "whether the sources really lack what the draft says they lack",
    "code": "code blocks, apart from what their comments and strings say of the world",
    "setting": "examples of settings, which no passage bears out or contradicts",
    "label": "headings or remarks that no passage bears out, though none contradicts them",
    "advice": "advice and opinions that assert no fact",
    "question": "what the draft's questions imply",
    "answer": "whether a bare answer is the one to its question, though no passage contradicts it",
    "computed": "whether computed figures are of what the draft says they are",
}


class ClaimTester:
    """Tests the claims of one draft, and keeps note of the models used and what went untested."""

    def __init__(self, sources: Sources, request: str, claims: Sequence[Claim]) -> None:
        self._sources = sources
        self._claims = claims
        self._request = request
        self._everything = Vocabulary([request, *sources.everything])
        self._prose = " ".join(claim.text for claim in claims if claim.place != "code")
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
        if claim.place == "code" and not self._speaks_of_the_world(claim):
            return "contradicted" if self._gainsays_a_passage(claim) else "code"
        if self._model(claim).count_tokens(claim.text) > _CLAIM_TOKENS:
            return "too long"
        if claim.kind not in ("statement", "answer") and self._presumes_something(claim):
            return "presumes"
        if claim.kind == "absence":
            return "contradicted" if self._is_there_after_all(claim) else "absence"
        if claim.kind in ("label", "question") and not topic_words(content_words(claim.text)):
            return "holds"
        if claim.kind == "question" and self._is_on_topic(claim):
            return "question"

        if claim.kind == "answer" and not self._is_among_the_options(claim):
            return "unsupported"

        claim = self._with_subject_named(claim)
        is_supported, relation = self._test(claim)
        if is_supported:
            return "holds"
        if allowance := self._allowance(claim, relation):
            return allowance
        if self._sources.computed_figures(claim.text, claim.cites) and self._sum_holds(claim):
            return "misnamed" if self._misnames_a_figure(claim) else "computed"
        return "contradicted" if relation.contradicted > 0.5 else "unsupported"

    def _allowance(self, claim: Claim, relation: Relation) -> str | None:
        """Why a claim that does not follow may pass even so, as a key of `_NOT_TESTED`."""
        if self._is_opinion(claim):
            return "advice"
        if relation.contradicted >= _SURELY_CONTRADICTED:
            return None
        if claim.kind == "label" and self._is_label(claim):
            return "label"
        if claim.kind == "advice" and self._is_short(claim) and not self._brings_news(claim):
            return "advice"
        if claim.kind == "answer" and self._may_be_derived(claim, relation):
            return "answer"
        if claim.place == "data" and self._is_setting(claim):
            return "setting"
        return None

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
        if claim.kind == "answer" and (answered := self._as_statement(claim)):
            return answered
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

    def _with_subject_named(self, claim: Claim) -> Claim:
        """After "Bolt makes bicycles", "the company" is Bolt. The model would take any company."""
        description = phrases.DESCRIPTION.search(claim.text)
        has_referent = any(self._names_in(earlier.text) for earlier in claim.earlier)
        if not (description and has_referent and self._is_english(claim)):
            return claim
        before = claim.text[: description.start()]
        after = claim.text[description.end() :]
        noun = description["noun"]
        if any(self._is_called(noun, name, claim.cites) for name in self._names_in(before)):
            return claim
        for earlier in claim.earlier:
            cites = tuple(dict.fromkeys(claim.cites + earlier.cites))
            readings = [
                Claim(f"{before}{subject}{after}", cites)
                for name in self._names_in(earlier.text)[:_MOST_RIVALS]
                if name not in claim.text
                if self._is_called(noun, name, cites)
                for subject in (name, f"{name}'s {noun}")  # "the product" may be Bolt's
            ]
            if readings:
                return next((each for each in readings if self._test(each)[0]), readings[0])
        return claim

    def _is_called(self, noun: str, name: str, cites: tuple[str, ...]) -> bool:
        return self._test(Claim(f"There is a {noun} called {name}.", cites))[0]

    def _names_in(self, text: str) -> list[str]:
        runs = map(self._everything.names_in, phrases.NAME.findall(text))
        return [" ".join(words) for words in runs if words]

    def _as_statement(self, answer: Claim) -> str | None:
        if phrases.YES_OR_NO.fullmatch(answer.text):
            return None
        statement = as_statement(answer.context, answer.text)
        fits = statement and self._model(answer).count_tokens(statement) <= _CLAIM_TOKENS
        return statement if fits else None

    def _is_among_the_options(self, answer: Claim) -> bool:
        options = options_in(answer.context)
        if not (options and self._names_in(options) and self._names_in(answer.text)):
            return True
        return any(map(Vocabulary([options]).has, content_words(answer.text)))

    def _may_be_derived(self, answer: Claim, relation: Relation) -> bool:
        """A bare answer may take a comparison, or other steps that the model cannot follow."""
        if not phrases.YES_OR_NO.fullmatch(answer.text):
            is_open = not (self._as_statement(answer) or answer.context.endswith(("?", "？")))
            is_near = relation.entailed >= _NEARLY_ENTAILED
            is_likely = (is_open or is_near) and relation.contradicted < 0.5
            is_derived = is_likely or compares_options(answer.context)
            return is_derived and not self._vocabulary(answer).lacks(answer.text)
        is_explained = any(claim.kind == "statement" for claim in self._claims)
        is_covered = not topic_words(Vocabulary(self._sources.everything).lacks(answer.context))
        return is_explained or is_covered or bool(phrases.COMPARISON.search(answer.context))

    def _presumes_something(self, claim: Claim) -> bool:
        """As "Why did Reed resign?" does, where neither the request nor a passage says so."""
        find = past_facts_in if claim.kind == "label" else presumptions_in
        asked = Vocabulary([self._request])
        for text, is_asserted in dict.fromkeys(find(claim.text)):
            if not topic_words(asked.lacks(text)):
                continue
            news = COMMONPLACE.lacks(" ".join(topic_words(self._everything.lacks(text))))
            if (is_asserted or news) and not self._test(Claim(text, claim.cites))[0]:
                return True
        return False

    def _speaks_of_the_world(self, remark: Claim) -> bool:
        """Whether a comment or a string states something, and not just about its program."""
        if remark.kind not in ("statement", "label") or not phrases.is_statement(remark.text):
            return False
        return bool(self._names_in(remark.text)) or not phrases.PROGRAMMING.search(remark.text)

    def _gainsays_a_passage(self, remark: Claim) -> bool:
        """The model finds contradictions at random in what the passages do not speak of."""
        words = topic_words(content_words(remark.text))
        shared = list(filter(self._vocabulary(remark).has, words))
        if len(shared) < 2 or self._model(remark).count_tokens(remark.text) > _CLAIM_TOKENS:
            return False
        return self._test(remark)[1].contradicted >= _SURELY_CONTRADICTED

    def _is_setting(self, data: Claim) -> bool:
        """Whether it only fills in keys that the sources describe, and is about nobody."""
        wording = _PLACEHOLDER.sub("", re.sub(r"(?i)\b(?:true|false)\b", "", data.text))
        return not (self._names_in(wording) or topic_words(self._everything.lacks(wording)))

    def _is_there_after_all(self, absence: Claim) -> bool:
        """Whether the passages give what they are said to lack. The model mistakes a "why"."""
        lacking = phrases.ABSENCE.sub("", absence.text)
        if "why" in lacking or topic_words(self._vocabulary(absence).lacks(lacking)):
            return False
        _, relation = self._test(absence)
        return relation.contradicted >= _SURELY_CONTRADICTED

    def _sum_holds(self, claim: Claim) -> bool:
        """The model cannot do sums, so it reads such a clause with "some" for the figure."""
        for clause in filter(str.strip, _CLAUSE_END.split(claim.text)):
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

    def _misnames_a_figure(self, claim: Claim) -> bool:
        if not self._is_english(claim):
            return False
        passages = self._sources.cited(claim.cites)
        for clause in _CLAUSE_END.split(claim.text):
            for figure in self._sources.computed_figures(clause, claim.cites):
                wording = clause
                for each in quantities_in(clause):
                    wording = wording.replace(each.written, " ")
                workings = [each for each in self._sources.tools.workings if figure in each.result]
                faults = [is_misnamed(wording, each, passages, self._request) for each in workings]
                if faults and all(faults):
                    return True
        return False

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

    def _is_opinion(self, claim: Claim) -> bool:
        """In "Saltby is the better harbour", Saltby must still be a harbour."""
        subjects = advice.subjects_of_opinion(claim.text)
        if subjects is not None:
            return subjects == self._everything.names_in(" ".join(subjects))
        praise, _, noun = claim.text.rstrip(".!").rpartition(" ")
        names = self._names_in(praise)
        if len(names) != 1 or advice.subjects_of_opinion(praise) != names[0].split():
            return False
        return self._is_called(noun, names[0], claim.cites)

    def _brings_news(self, remark: Claim) -> bool:
        unusual = COMMONPLACE.lacks(advice.ADVICE.sub("", remark.text))
        return len(topic_words(self._everything.lacks(" ".join(unusual)))) > _MOST_NEW_TOPIC_WORDS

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
