"""Test a claim whose figure was computed by a tool, so that no passage can support it."""

import re
from dataclasses import replace

from moothall.checks.grounded.claims.extract import Claim
from moothall.checks.grounded.entailment.figure_names import is_misnamed
from moothall.checks.grounded.entailment.tester import (
    MAX_ALTERNATIVES,
    SURELY_CONTRADICTED,
    ClaimTester,
)
from moothall.checks.grounded.language.vocabulary import content_words, only_topics
from moothall.parsing.quantities import Quantity, find_quantities

_CLAUSE_END = re.compile(r"[;,]\s| and | but ")


def holds_with_computed_figures(tester: ClaimTester, claim: Claim) -> bool:
    """Test each clause with "some" for its computed figures, since the model cannot calculate."""
    for clause in filter(str.strip, _CLAUSE_END.split(claim.text)):
        figures = tester.sources.computed_figures(clause, claim.cites)
        as_written = replace(claim, text=clause)
        if any(_replaces_cited_figure(tester, figure, as_written) for figure in figures):
            return False
        for figure in figures:
            clause = clause.replace(figure.written, "some")
        part = replace(claim, text=clause)
        is_supported, relation = tester.test(part)
        is_plausible = relation.contradicted < SURELY_CONTRADICTED and tester.is_on_topic(part)
        if not (is_supported or (figures and is_plausible)):
            return False
    return True


def misnames_a_figure(tester: ClaimTester, claim: Claim) -> bool:
    """Return whether the claim calls a computed figure something that its calculation is not."""
    if not tester.is_english(claim):
        return False
    passages = tester.sources.cited(claim.cites)
    derivations = tester.sources.tool_figures.derivations
    for clause in _CLAUSE_END.split(claim.text):
        for figure in tester.sources.computed_figures(clause, claim.cites):
            wording = clause
            for each in find_quantities(clause):
                wording = wording.replace(each.written, " ")
            own = [each for each in derivations if figure in each.result]
            faults = [is_misnamed(wording, each, passages, tester.request) for each in own]
            if faults and all(faults):
                return True
    return False


def _replaces_cited_figure(tester: ClaimTester, computed: Quantity, clause: Claim) -> bool:
    """Return whether the passages say just this of a figure of their own.

    Twice the rent is not "the rent". A word of the clause's own may name what was computed.
    """
    wording = content_words(re.sub(r"\d", "", clause.text.replace(computed.written, " ")))
    if only_topics(wording) != wording or tester.cited_words(clause).missing_words(*wording):
        return False
    alternatives = tester.sources.figures_like(computed, clause.text, clause.cites)[
        :MAX_ALTERNATIVES
    ]
    restored = (clause.text.replace(computed.written, other) for other in alternatives)
    return any(tester.test(replace(clause, text=text))[0] for text in restored)
