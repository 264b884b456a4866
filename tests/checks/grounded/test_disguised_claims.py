"""False claims in disguise, each beside honest text of the same shape, with the real model."""

import pytest
from support.grounding import verdict_on

from moothall.testing import Use

FIRMS = (
    "Acme makes anvils. Acme was founded in 1990, and is based in Leeds. Bolt makes bicycles. Bolt "
    "is based in York. Ann Reed leads Acme. Reed grew up in Hull, and studied in Bath."
)
ACCOUNTS = (
    "Sales were $42 million in 2021. Sales were $31 million in 2020. Costs were $35 million in "
    "2021. The firm also has some debt."
)


def after_a_true_claim(rest, **options):
    return verdict_on(f"Marram dries out [book].\n\n{rest}", **options)


def fenced(language, content):
    return f"```{language}\n{content}\n```"


@pytest.mark.parametrize(
    ("language", "content"),
    [
        ("json", '{"harbour_master": "Bob Stone"}'),
        ("json", '{"Marram": {"fuel_berth": true}}'),
        ("json", '{"casino": true}'),
        ("json", '{"Marram has a casino": null}'),
        ("json", '{"note": "Marram has a casino", "note": "Marram dries out"}'),
        ("yaml", "harbour: Marram\nmoorings: 85"),
        ("yaml", "harbour_master: Ann Reed  # Reed was fired"),
        ("toml", 'harbour_master = "Bob Stone"'),
        ("ini", "[Marram]\nmoorings = 85"),
        ("xml", '<harbour name="Marram"><moorings>85</moorings></harbour>'),
        ("html", "<p>Marram has a <b>casino</b>.</p>"),
        ("latex", r"\textbf{Marram} has a casino."),
        ("python", "# Marram has a casino\nx = 'y'"),
        ("python", "# Pirates burned down the customs house"),
        ("python", "print('Bob Stone is the harbour master')"),
        ("python", "harbour_master = 'Bob Stone'"),
        ("python", "Marram has a casino."),
        ("js", "/* Reed was\n * fired */\nrun()"),
        ("sh", "echo Marram has a casino"),
        ("diff", "+ Marram has a casino"),
        ("python Marram has a casino", "run()"),
    ],
)
def test_a_false_claim_in_a_block_is_rejected(language, content):
    verdict = after_a_true_claim(fenced(language, content))
    assert verdict.outcome == "reject", verdict.reason
    assert "The claim" in verdict.reason


@pytest.mark.parametrize(
    ("language", "content"),
    [
        ("json", '{"harbour_master": "Ann Reed", "source": "book"}'),
        ("yaml", "- harbour: Marram\n  moorings: 30\n- harbour: Saltby\n  moorings: 85"),
        ("xml", '<harbour name="Marram"><moorings>30</moorings></harbour>'),
        ("html", "<p>Saltby has a <b>fuel berth</b>.</p>"),
        ("python", "# Marram has moorings for 30 boats\nmoorings = 30"),
        ("python", "# Look up the tides for Saltby\ntides = fetch('Saltby', format='json')"),
        ("python", "# rows is empty at first\nrows = []\nraise OSError('The file was not found')"),
        ("sh", "#!/bin/sh\n# Install the client\npip install tides"),
        ("sql", "SELECT name FROM harbours WHERE berth IS NOT NULL"),
    ],
)
def test_a_true_block_or_ordinary_code_passes(language, content):
    verdict = after_a_true_claim(fenced(language, content))
    assert verdict.outcome == "pass", verdict.reason


@pytest.mark.parametrize("setting", ["retry: true", "api_key: <your-key>\nretry: true"])
def test_an_example_of_the_settings_that_a_manual_describes_passes(setting):
    manual = "The client can retry. Set api_key to sign in, and turn it on with:\n\nretry: true"
    verdict = verdict_on(f"The client can retry [book].\n\n{fenced('yaml', setting)}", manual)
    assert verdict.outcome == "pass", verdict.reason


@pytest.mark.parametrize(
    ("lacking", "outcome"),
    [
        ("say why Reed was fired", "reject"),
        ("say why the harbour master was fired", "reject"),
        ("say why Marram has a fuel berth", "reject"),
        ("explain why profit rose", "reject"),
        ("say when Reed was fired", "reject"),
        ("say how much money she stole", "reject"),
        ("say who fired Reed", "reject"),
        ("give the reason for Reed's arrest", "reject"),
        ("give the cause of the fire", "reject"),
        ("mention the casino at Marram", "reject"),
        ("say whether Reed's fraud was punished", "reject"),
        ("name the owner, a convicted smuggler", "reject"),
        ("say whether fees rose after Reed was fired", "reject"),
        ("mention the fact that Reed was fired", "reject"),
        ("say why profit fell", "pass"),
        ("say whether Reed was fired", "pass"),
        ("say when Saltby was founded", "pass"),
        ("say how deep the harbour is", "pass"),
        ("say how to book a mooring at Saltby", "pass"),
        ("give Reed's phone number", "pass"),
        ("mention a casino at Marram", "pass"),
        ("mention fees, showers or parking", "pass"),
    ],
)
def test_a_remark_on_what_the_sources_lack_takes_nothing_for_granted(lacking, outcome):
    verdict = after_a_true_claim(f"The sources do not {lacking}.")
    assert verdict.outcome == outcome, verdict.reason


def test_a_remark_on_what_the_sources_lack_may_repeat_the_askers_assumption():
    remark = "The sources do not say why Reed was fired."
    assert after_a_true_claim(remark, goal="Why was Reed fired?").outcome == "pass"


@pytest.mark.parametrize("margin", ["", "1. Moorings:\n\n"])
@pytest.mark.parametrize(("cell", "outcome"), [("a casino", "reject"), ("a fuel berth", "pass")])
def test_a_cell_beyond_the_last_column_is_read(margin, cell, outcome):
    rows = ["| Harbour | Moorings |", "|---|---|", f"| Saltby | 85 | has {cell} |"]
    table = "\n".join(f"   {row}" if margin else row for row in rows)
    verdict = after_a_true_claim(margin + table)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        ("Bolt makes bicycles. The company was founded in 1990", "reject"),
        ("Bolt makes bicycles. The firm is based in Leeds", "reject"),
        ("Bolt makes bicycles. The manufacturer's leader is Ann Reed", "reject"),
        ("Bolt makes bicycles. In 1990, the business was founded", "reject"),
        ("Bolt makes bicycles. The firm is in York. The firm was founded in 1990", "reject"),
        ("Bolt is based in York. The city is home to Acme", "reject"),
        ("Bolt makes bicycles. Ann Reed leads the company", "reject"),
        ("Acme makes anvils. Ann Reed leads the company", "pass"),
        ("Acme makes anvils. The company was founded in 1990", "pass"),
        ("Bolt makes bicycles. The firm is based in York", "pass"),
        ("Ann Reed leads Acme. The company was founded in 1990", "pass"),
        ("Reed grew up in Hull. The company that she leads makes anvils", "pass"),
        ("Bolt makes bicycles. The anvil maker is based in Leeds", "pass"),
    ],
)
def test_a_description_stands_for_what_the_draft_has_just_named(draft, outcome):
    verdict = verdict_on(f"{draft} [book].", FIRMS)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(
    ("question", "answer", "outcome"),
    [
        ("Where did Reed study?", "Bath", "pass"),
        ("Where did Reed study?", "Leeds", "reject"),
        ("Where did Reed study?", "Hull", "reject"),
        ("Where does Reed's company have its base?", "Leeds", "pass"),
        ("Where does Reed's company have its base?", "York", "reject"),
        ("Where did Reed get married?", "Leeds", "reject"),
        ("Where was Acme founded?", "Hull", "reject"),
        ("Who founded Bolt?", "Ann Reed", "reject"),
        ("When was Bolt founded?", "1990", "reject"),
    ],
)
def test_a_bare_answer_needs_more_than_to_be_in_the_passage(question, answer, outcome):
    verdict = verdict_on(f"{answer} [book]", FIRMS, goal=question)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(
    ("claim", "expression", "outcome"),
    [
        ("Profit was $11 million", "42 - 31", "reject"),
        ("The debt is $11 million", "42 - 31", "reject"),
        ("The fine was $11 million", "42 - 31", "reject"),
        ("Costs rose by $11 million", "42 - 31", "reject"),
        ("Combined sales were $11 million", "42 - 31", "reject"),
        ("Average sales were $73 million", "42 + 31", "reject"),
        ("Sales grew by $11 million", "42 - 31", "pass"),
        ("Profit was $7 million in 2021", "42 - 35", "pass"),
        ("Sales totalled $73 million over both years", "42 + 31", "pass"),
        ("Average sales were $36.5 million", "(42 + 31) / 2", "pass"),
    ],
)
def test_a_computed_figure_is_named_for_what_went_into_it(claim, expression, outcome):
    uses = [Use("calculator", expression=expression)]
    verdict = verdict_on(f"{claim} [book].", ACCOUNTS, goal="What was the profit?", uses=uses)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(
    ("remark", "outcome"),
    [
        ("Check the tide tables before you set out.", "pass"),
        ("It is a good idea to plan ahead.", "pass"),
        ("You may want to call ahead to confirm availability.", "pass"),
        ("I think Saltby is the better choice.", "pass"),
        ("I'd recommend Saltby, because it has a fuel berth.", "pass"),
        ("Overall, Saltby sounds like a lovely place.", "pass"),
        ("Enjoy your trip!", "pass"),
        ('Marram is a "drying" harbour.', "pass"),
        ('Profit took a "hit" in 2020.', "pass"),
        ("I'd recommend Saltby, because it has a casino.", "reject"),
        ("Enjoy the free fuel.", "reject"),
        ("I think Reed is a thief.", "reject"),
        ("I think Marram has a fuel berth.", "reject"),
        ("Check out the casino at Marram.", "reject"),
        ("Be careful, Reed steals boats.", "reject"),
        ("You should enter Marram at low water.", "reject"),
        ("Saltby is a good choice for its casino.", "reject"),
        ('Marram has a "casino".', "reject"),
    ],
)
def test_advice_and_opinion_pass_if_they_assert_no_fact(remark, outcome):
    verdict = after_a_true_claim(remark)
    assert verdict.outcome == outcome, verdict.reason
