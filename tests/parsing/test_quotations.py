"""What counts as a quotation, and when a passage holds one."""

import pytest

from moothall.parsing.quotations.citations import split_cited_sentences
from moothall.parsing.quotations.matching import is_cited_title, occurs, quotations_in


@pytest.mark.parametrize(
    "marks", ['""', "“”", "„“", "„”", "””", "«»", "»«", "‹›", "‘’", "‚‘", "''", "「」", "『』"]
)
def test_any_scripts_marks_make_a_quotation(marks):
    assert quotations_in(f"Roe says {marks[0]}it isn't safe{marks[1]}.") == ["it isn't safe"]


@pytest.mark.parametrize(
    "text",
    [
        "Roe's boat isn't the sailors' boat.",
        "In the '90s the Smiths' shop sold rock 'n' roll.",
        "It is 5' 10\" by 6' 2\".",
        "L’homme d’affaires n’est pas là.",
    ],
)
def test_apostrophes_and_inches_make_no_quotation(text):
    assert quotations_in(text) == []


@pytest.mark.parametrize(
    ("quotation", "passage"),
    [
        ("simplify complex tasks", "to simplify com-\nplex tasks"),
        ("a well-known case", "a well-\nknown case"),
        ("a well known case", "a well-known case"),
        ("Die Kündigungsfrist endet", "Die Kündigungs\xadfrist endet"),
        ("the final offer", "The ﬁnal oﬀer."),
        ("ต้องชำระค่าเช่า", "ผู้เช่าต้องชำระค่าเช่าทุกเดือน"),
        ("每月支付租金", "租户必须每月\n支付租金。"),
        ("किराया देना होगा", "हर महीने किराया देना होगा।"),
        ("isn’t 1250", "It isn't 1,250."),
        ("The drug … works", "The drug, which is not cheap, works."),
        ("The drug [...] is not safe", "The drug that we tested is not safe."),
        ("It works. . . . It is cheap", "It works. No one knows why. It is cheap."),
        ("[T]he drug works", "So the drug works."),
        ("that [the drug] works", "We tested the drug and found that it works."),
        ("told [Roe] that", "She told the doctor that it works."),
        ("she walk[ed] home", "She walks home."),
        ("their [sic] going", "Their going home."),
        ("see note [a] below", "See note [a] below."),
    ],
)
def test_a_faithful_quotation_occurs(quotation, passage):
    assert occurs(quotation, passage, "It says so.")


@pytest.mark.parametrize(
    ("quotation", "passage"),
    [
        ("is ... safe", "It is not safe."),
        ("is [very] safe", "It is not safe."),
        ("is [] safe", "It is not safe."),
        ("is [not] safe", "It is safe, not risky."),
        ("is [un]safe", "It is safe."),
        ("is [s]afe", "It is unsafe."),
        ("is […]safe", "It is unsafe."),
        ("is [deadly] for children", "It is safe for children, and deadly for cats."),
        ("is [Deadly] for children", "It is safe for children."),
        ("is … safe", "It is hardly safe."),
        ("it … works", "It doesn't mean it never works."),
        ("… safe for children", "It is not safe for children."),
        ("ist … sicher", "Es ist nicht sicher."),
        ("这种药……安全", "这种药不安全。"),
        ("Aspirin is … deadly", "Aspirin is safe, but heroin is deadly."),
        ("Aspirin is … deadly", "Aspirin is safe and heroin is deadly."),
        ("Aspirin is safe … for children", "Aspirin is safe. Heroin is deadly for children."),
        ("safe for children", "It is un-\nsafe for children."),
        ("safe for children", "It is unsafe for children."),
        ("you can", "You can't."),
        ("is now here", "It is nowhere."),
        ("15 mg", "1.5 mg"),
        ("5 mg", "0.5 mg"),
        ("दिन", "दान"),
    ],
)
def test_a_quotation_that_changes_the_meaning_does_not_occur(quotation, passage):
    assert not occurs(quotation, passage, "It says so.")


def test_a_negation_may_stand_outside_the_marks():
    passage = "It is not safe for children."
    assert occurs("safe for children", passage, 'It is never "safe for children".')
    assert not occurs("safe for children", passage, 'It is "safe for children".')


def test_a_title_may_be_cited_in_a_longer_form():
    passage = "The Salt Wars ends with Low Tide, Part 2. It is not safe for children."
    assert is_cited_title("The Salt Wars: Low Tide – Part 2", passage)
    assert not is_cited_title("The Salt Wars: High Tide", passage)
    assert not is_cited_title("Safe For Children", passage)


@pytest.mark.parametrize(
    "answer",
    [
        "Dr. Roe lives in the U.S. today [a]. Ann left. [b]",
        "甲有五个[a]。乙有三个。[b]",
        "甲有五个。[a]乙说「很好」[b]。",
        "यह बड़ा है [a]। वह छोटा है [b]।",
        "Он большой [a]. Она мала [b].",
        'It is "big" [a]. It has 5 [b].',
        "It is in group B [a]. 5 are not [b].",
    ],
)
def test_each_sentence_keeps_its_own_citation(answer):
    assert [sentence.cites for sentence in split_cited_sentences(answer, ["a", "b"])] == [
        ["a"],
        ["b"],
    ]
