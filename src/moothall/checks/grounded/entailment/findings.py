"""Decide for each claim whether it holds, is at fault, or passes untested."""

from collections.abc import Iterator

from moothall.checks.grounded.claims.extract import Claim
from moothall.checks.grounded.entailment.computed_figures import (
    holds_with_computed_figures,
    misnames_a_figure,
)
from moothall.checks.grounded.entailment.exemptions import compares_across_passages, find_exemption
from moothall.checks.grounded.entailment.tester import (
    MAX_ALTERNATIVES,
    MAX_CLAIM_TOKENS,
    SURELY_CONTRADICTED,
    ClaimTester,
)
from moothall.checks.grounded.language import phrases
from moothall.checks.grounded.language.presuppositions import (
    COMMONPLACE,
    find_past_facts,
    find_presuppositions,
)
from moothall.checks.grounded.language.questions import options_in
from moothall.checks.grounded.language.vocabulary import Vocabulary, content_words, topic_words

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
    "comparison": "whether the answer is the right one of the options that it compares",
    "computed": "whether computed figures are of what the draft says they are",
}


def find_claim_faults(tester: ClaimTester, unseen: dict[str, None]) -> Iterator[str]:
    """Yield a message for each claim that fails, and add to `unseen` what passes untested."""
    for claim in tester.claims:
        finding = _examine(tester, claim)
        if finding in _NOT_TESTED:
            unseen[_NOT_TESTED[finding]] = None
        elif finding in _FAULTS:
            where = " or ".join(f"[{name}]" for name in claim.cites[:5]) or "a tool's result"
            yield f'The claim "{claim.text:.200}" {_FAULTS[finding].format(where=where)}'


def _examine(tester: ClaimTester, claim: Claim) -> str:
    """Return "holds", or a key of `_FAULTS` or of `_NOT_TESTED`."""
    if claim.kind == "code":
        return "code"
    if claim.place == "code" and not _is_factual_comment(tester, claim):
        return "contradicted" if _contradicts_a_passage(tester, claim) else "code"
    if tester.model_for(claim).count_tokens(claim.text) > MAX_CLAIM_TOKENS:
        return "too long"
    if claim.kind not in ("statement", "answer") and _presupposes_something(tester, claim):
        return "presumes"
    if claim.kind == "absence":
        return "contradicted" if _is_false_absence(tester, claim) else "absence"
    if claim.kind in ("label", "question") and not topic_words(claim.text):
        return "holds"
    if claim.kind == "question" and tester.is_on_topic(claim):
        return "question"

    if claim.kind == "answer" and not _is_among_the_options(tester, claim):
        return "unsupported"

    claim = _with_subject_named(tester, claim)
    is_supported, relation = tester.test(claim)
    if claim.kind == "answer" and compares_across_passages(tester, claim):
        tester.support.append(0)  # the model's figure would be noise
        return "comparison"
    if claim.kind in ("statement", "answer"):
        tester.support.append(relation.entailed)
    if is_supported:
        return "holds"
    if kind := find_exemption(tester, claim, relation):
        return kind
    if tester.sources.computed_figures(claim.text, claim.cites) and holds_with_computed_figures(
        tester, claim
    ):
        return "misnamed" if misnames_a_figure(tester, claim) else "computed"
    return "contradicted" if relation.contradicted > 0.5 else "unsupported"


def _with_subject_named(tester: ClaimTester, claim: Claim) -> Claim:
    """Replace words like "the company" by the name that they refer to.

    After "Bolt makes bicycles", "the company" is Bolt. The model would accept any company.
    """
    description = phrases.DESCRIPTION.search(claim.text)
    has_referent = any(tester.names_in(earlier.text) for earlier in claim.earlier)
    if not (description and has_referent and tester.is_english(claim)):
        return claim
    before = claim.text[: description.start()]
    after = claim.text[description.end() :]
    noun = description["noun"]
    if any(tester.is_called(noun, name, claim.cites) for name in tester.names_in(before)):
        return claim
    for earlier in claim.earlier:
        cites = tuple(dict.fromkeys(claim.cites + earlier.cites))
        readings = [
            Claim(f"{before}{subject}{after}", cites)
            for name in tester.names_in(earlier.text)[:MAX_ALTERNATIVES]
            if name not in claim.text
            if tester.is_called(noun, name, cites)
            for subject in (name, f"{name}'s {noun}")  # "the product" may be Bolt's
        ]
        if readings:
            return next((each for each in readings if tester.test(each)[0]), readings[0])
    return claim


def _is_among_the_options(tester: ClaimTester, answer: Claim) -> bool:
    options = options_in(answer.context)
    if not (options and tester.names_in(options) and tester.names_in(answer.text)):
        return True
    return any(map(Vocabulary([options]).has, content_words(answer.text)))


def _presupposes_something(tester: ClaimTester, claim: Claim) -> bool:
    """Return whether it assumes an unsupported fact, as "Why did Reed resign?" may."""
    find = find_past_facts if claim.kind == "label" else find_presuppositions
    asked = Vocabulary([tester.request])
    for text, is_asserted in dict.fromkeys(find(claim.text)):
        if not asked.missing_topics(text):
            continue
        new_topics = COMMONPLACE.missing_words(*tester.known_words.missing_topics(text))
        if (is_asserted or new_topics) and not tester.test(Claim(text, claim.cites))[0]:
            return True
    return False


def _is_factual_comment(tester: ClaimTester, remark: Claim) -> bool:
    """Return whether a comment or a string states something that is not about its program."""
    if remark.kind not in ("statement", "label") or not phrases.is_statement(remark.text):
        return False
    return bool(tester.names_in(remark.text)) or not phrases.PROGRAMMING.search(remark.text)


def _contradicts_a_passage(tester: ClaimTester, remark: Claim) -> bool:
    """Ask only about shared topics: the model finds contradictions at random in any other."""
    words = topic_words(remark.text)
    shared = list(filter(tester.cited_words(remark).has, words))
    if len(shared) < 2 or tester.model_for(remark).count_tokens(remark.text) > MAX_CLAIM_TOKENS:
        return False
    return tester.test(remark)[1].contradicted >= SURELY_CONTRADICTED


def _is_false_absence(tester: ClaimTester, absence: Claim) -> bool:
    """Return whether the passages give what they are said to lack. The model misreads "why"."""
    lacking = phrases.ABSENCE.sub("", absence.text)
    if "why" in lacking or tester.cited_words(absence).missing_topics(lacking):
        return False
    _, relation = tester.test(absence)
    return relation.contradicted >= SURELY_CONTRADICTED
