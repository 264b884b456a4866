"""Exempt headings, advice and the like, which may pass without following from a passage."""

import re

from moothall.checks.grounded.claims.extract import Claim
from moothall.checks.grounded.entailment.tester import (
    MAX_NEW_TOPIC_WORDS,
    NEARLY_ENTAILED,
    SURELY_CONTRADICTED,
    ClaimTester,
)
from moothall.checks.grounded.language import advice, phrases
from moothall.checks.grounded.language.presuppositions import COMMONPLACE
from moothall.checks.grounded.language.questions import compares_options, options_in
from moothall.checks.grounded.language.vocabulary import Vocabulary, topic_words
from moothall.models.entailment.model import Relation

_PLACEHOLDER = re.compile(r"\S*\w[/.@]\w\S*|[<$]\S+|(?i:\b(?:your|my|example)[- ][\w -]+)")


def find_exemption(tester: ClaimTester, claim: Claim, relation: Relation) -> str | None:
    """Return the kind of exemption that lets an unsupported claim pass, or None."""
    if _is_opinion(tester, claim):
        return "advice"
    if relation.contradicted >= SURELY_CONTRADICTED:
        return None
    if claim.kind == "label" and _is_label(tester, claim):
        return "label"
    if claim.kind == "advice" and tester.is_short(claim) and not _adds_new_topics(tester, claim):
        return "advice"
    if claim.kind == "answer" and _may_be_derived(tester, claim, relation):
        return "answer"
    if claim.place == "data" and _is_setting(tester, claim):
        return "setting"
    return None


def compares_across_passages(tester: ClaimTester, answer: Claim) -> bool:
    """Return whether it picks the earlier or larger of options that no one passage has together.

    The model cannot compare those, and finds the right one contradicted as often as the wrong one.
    """
    if not compares_options(answer.context) or tester.cited_words(answer).missing_words(
        answer.text
    ):
        return False
    names = tester.names_in(options_in(answer.context))
    passages = tester.sources.citable_texts(answer.cites)
    return all(Vocabulary([passage]).missing_words(*names) for passage in passages)


def _may_be_derived(tester: ClaimTester, answer: Claim, relation: Relation) -> bool:
    """Return whether a bare answer may rest on steps, such as comparing, that the model misses."""
    if phrases.YES_OR_NO.fullmatch(answer.text):
        is_explained = any(claim.kind == "statement" for claim in tester.claims)
        is_covered = not Vocabulary(tester.sources.all_texts).missing_topics(answer.context)
        return is_explained or is_covered or bool(phrases.COMPARISON.search(answer.context))
    is_open = not (tester.as_statement(answer) or answer.context.endswith(("?", "？")))
    is_near = relation.entailed >= NEARLY_ENTAILED
    is_plausible = is_open or is_near or _needs_uncited_passage(tester, answer)
    is_derived = (is_plausible and relation.contradicted < 0.5) or compares_options(answer.context)
    return is_derived and not tester.cited_words(answer).missing_words(answer.text)


def _needs_uncited_passage(tester: ClaimTester, answer: Claim) -> bool:
    """Return whether the question starts from a name that only an uncited passage has."""
    uncited = tester.cited_words(answer).missing_words(*tester.names_in(answer.context))
    return any(map(Vocabulary(tester.sources.all_texts).has, uncited))


def _is_setting(tester: ClaimTester, data: Claim) -> bool:
    """Return whether the data only fills in keys that the sources describe, and names nobody."""
    wording = _PLACEHOLDER.sub("", re.sub(r"(?i)\b(?:true|false)\b", "", data.text))
    return not (tester.names_in(wording) or tester.known_words.missing_topics(wording))


def _is_label(tester: ClaimTester, claim: Claim) -> bool:
    subjects = phrases.subjects_in(claim.text)
    if phrases.has_statement_verb(claim.text) or any(map(tester.known_words.names_in, subjects)):
        return False
    # Capitals, and nothing like a verb, are the marks of a title.
    is_title = not subjects and all(word[0].isupper() for word in topic_words(claim.text))
    return tester.is_short(claim) and tester.is_on_topic(claim, spare=int(is_title))


def _is_opinion(tester: ClaimTester, claim: Claim) -> bool:
    """Return whether it only praises. In "Saltby is the better harbour", Saltby must be one."""
    subjects = advice.subjects_of_opinion(claim.text)
    if subjects is not None:
        return subjects == tester.known_words.names_in(" ".join(subjects))
    praise, _, noun = claim.text.rstrip(".!").rpartition(" ")
    names = tester.names_in(praise)
    if len(names) != 1 or advice.subjects_of_opinion(praise) != names[0].split():
        return False
    return tester.is_called(noun, names[0], claim.cites)


def _adds_new_topics(tester: ClaimTester, remark: Claim) -> bool:
    unusual = COMMONPLACE.missing_words(advice.ADVICE.sub("", remark.text))
    return len(tester.known_words.missing_topics(*unusual)) > MAX_NEW_TOPIC_WORDS
