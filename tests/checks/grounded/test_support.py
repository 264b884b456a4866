"""How sure the entailment model must be of a claim. Its answers are scripted here."""

from dataclasses import dataclass

import pytest

from moothall.checks.grounded.entailment.support import SupportTester
from moothall.models.entailment.model import Relation

PASSAGE = "Marram dries out at low water. Marram has moorings for 30 boats."
PAGE = PASSAGE + " The coast path is popular with walkers." * 100
CLOSE = "Marram has moorings for 30 boats."
EMBELLISHED = f"{CLOSE[:-1]}, which Norman monks dug beside their ruined abbey using oak spades."


@dataclass
class FixedModel:
    answer: Relation
    window = 512

    def count_tokens(self, text):
        return len(text.split())

    def relation(self, premise, claim):
        return self.answer


@pytest.mark.parametrize(
    ("source", "claim", "answer", "is_supported"),
    [
        (PAGE, CLOSE, Relation(0.2, 0.01), True),
        (PAGE, CLOSE, Relation(0.4, 0.2), False),
        (PAGE, CLOSE, Relation(0.05, 0.01), False),
        (PAGE, EMBELLISHED, Relation(0.9, 0.01), False),
        (PAGE, EMBELLISHED, Relation(0.999, 0), True),
        (PASSAGE, CLOSE, Relation(0.2, 0.01), False),
        (PASSAGE, EMBELLISHED, Relation(0.9, 0.01), True),
    ],
    ids=range(7),
)
def test_new_words_move_the_threshold_only_if_the_source_is_too_long_to_read_whole(
    source, claim, answer, is_supported
):
    support = SupportTester([source], FixedModel(answer))
    assert support.test(claim, is_english=True) == (is_supported, answer)


def test_a_translation_is_not_held_to_the_words_of_its_source():
    support = SupportTester([PAGE], FixedModel(Relation(0.4, 0.01)))
    claim = "Der kleine Hafen von Marram bietet dreißig Booten einen sicheren Liegeplatz."
    assert support.test(claim, is_english=False)[0]
