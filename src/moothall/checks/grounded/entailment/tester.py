"""Test a draft's claims against their passages, each with the model that suits its language."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from moothall.checks.grounded.claims.extract import Claim
from moothall.checks.grounded.entailment.support import SupportTester
from moothall.checks.grounded.language import phrases
from moothall.checks.grounded.language.questions import as_statement
from moothall.checks.grounded.language.vocabulary import Vocabulary, content_words, topic_words
from moothall.checks.grounded.sources import Sources
from moothall.models.entailment.languages import load_english_model, load_multilingual_model
from moothall.models.entailment.model import EntailmentModel, Relation
from moothall.parsing.languages import detect_language

# Probabilities.
SURELY_CONTRADICTED = 0.9
NEARLY_ENTAILED = 0.2

MAX_CLAIM_TOKENS = 250
MAX_NEW_TOPIC_WORDS = 2
MAX_ALTERNATIVES = 4
"""How many other names or figures are tried in the place of one in a claim."""
_MAX_LABEL_TOKENS = 24


class ClaimTester:
    """Answers questions about the claims of one draft, and records which models it has used."""

    def __init__(self, sources: Sources, request: str, claims: Sequence[Claim]) -> None:
        self.sources = sources
        self.claims = claims
        self.request = request
        self.known_words = Vocabulary([request, *sources.all_texts])
        self._prose = " ".join(claim.text for claim in claims if claim.place != "code")
        self._supports: dict[tuple[tuple[str, ...], str], SupportTester] = {}
        self._vocabulary_of = cache(lambda cites: Vocabulary(sources.citable_texts(cites)))
        self.models_used: dict[str, None] = {}
        self.support: list[float] = []
        """For each statement and answer so far, the probability that its passages entail it."""

    def test(self, claim: Claim) -> tuple[bool, Relation]:
        """Return whether the cited passages support the claim, and the model's probabilities."""
        model = self.model_for(claim)
        self.models_used[model.name] = None
        support = self._support(claim, model)
        statement = self._statement(claim)
        is_english = self.is_english(claim)
        is_supported, relation = support.test(statement, is_english=is_english)
        # The model is less sure of two things together than of each. A wrong match is near 0.
        is_near = relation.entailed >= NEARLY_ENTAILED and relation.contradicted < NEARLY_ENTAILED
        if is_near and not is_supported and claim.kind == "statement" and statement != claim.text:
            return support.test(claim.text, is_english=is_english)
        return is_supported, relation

    def _statement(self, claim: Claim) -> str:
        """Return the text to test: the claim, after its context if that adds anything."""
        answered = self.as_statement(claim) if claim.kind == "answer" else None
        if answered:
            return answered
        names = self.known_words.names_in(claim.heading)
        is_just_a_name = names and names == content_words(claim.heading)
        is_about_heading = is_just_a_name and not self.known_words.names_in(claim.text)
        if is_about_heading and not claim.context:
            claim = replace(claim, context=f"{claim.heading.rstrip(':')}:")
        topics = topic_words(claim.context)
        statement = f"{claim.context} {claim.text}"
        names_something = len(self.cited_words(claim).missing_words(*topics)) < len(topics)
        fits = self.model_for(claim).count_tokens(statement) <= MAX_CLAIM_TOKENS
        answers = claim.kind == "answer" or phrases.ELLIPSIS.match(claim.text)
        languages = set(map(detect_language, (self._prose, *self.sources.cited(claim.cites))))
        is_needed = names_something or answers or is_about_heading or len(languages) > 1
        return statement if is_needed and fits else claim.text

    def as_statement(self, answer: Claim) -> str | None:
        """Return a bare answer and its question as one statement, if they can be joined."""
        if phrases.YES_OR_NO.fullmatch(answer.text):
            return None
        statement = as_statement(answer.context, answer.text)
        fits = statement and self.model_for(answer).count_tokens(statement) <= MAX_CLAIM_TOKENS
        return statement if fits else None

    def is_called(self, noun: str, name: str, cites: tuple[str, ...]) -> bool:
        """Return whether the cited passages have a `noun` of this name."""
        return self.test(Claim(f"There is a {noun} called {name}.", cites))[0]

    def names_in(self, text: str) -> list[str]:
        """Return the proper names in the text that the request or the sources also have."""
        runs = map(self.known_words.names_in, phrases.NAME.findall(text))
        return [" ".join(words) for words in runs if words]

    def is_short(self, claim: Claim) -> bool:
        return self.model_for(claim).count_tokens(claim.text) <= _MAX_LABEL_TOKENS

    def is_on_topic(self, claim: Claim, spare: int = 0) -> bool:
        """Return whether nearly all of the claim's words are in the request or the sources."""
        if not self.is_english(claim):  # endings and translations would count as new words
            return self.is_short(claim)
        return len(self.known_words.missing_topics(claim.text)) <= MAX_NEW_TOPIC_WORDS + spare

    def is_english(self, claim: Claim) -> bool:
        """Return whether the draft, the claim and its passages are all in English."""
        texts = (self._prose, claim.text, *self.sources.cited(claim.cites))
        return all(detect_language(text) == "en" for text in texts)

    def model_for(self, claim: Claim) -> EntailmentModel:
        if self.is_english(claim):
            return load_english_model()
        return load_multilingual_model(self._prose, *self.sources.cited(claim.cites))

    def _support(self, claim: Claim, model: EntailmentModel) -> SupportTester:
        key = (claim.cites, model.name)
        if key not in self._supports:
            self._supports[key] = SupportTester(self.sources.citable_texts(claim.cites), model)
        return self._supports[key]

    def cited_words(self, claim: Claim) -> Vocabulary:
        """Return the words of all that the claim may rest on."""
        return self._vocabulary_of(claim.cites)
