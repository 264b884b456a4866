"""`grounded` as it comes, with the real entailment models from Hugging Face."""

import json

import pytest
from support.commands import write
from support.grounding import BOOK, run, verdict_on

from moothall import Agent, Artifact, Completion, Team, checks, tools
from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.testing import ScriptedModel, Use

GERMAN = "Die Hafenmeisterin heißt Anna Ried. Hunde sind auf den Stegen nicht erlaubt."
CHINESE = "青石图书馆建于1985年。馆长是王丽。图书馆周一闭馆。"
TABLE = "| Harbour | Moorings |\n|---|---|\n| Saltby | {} |\n| Marram | {} |"


@pytest.mark.parametrize(
    "draft",
    [
        "Ann Reed is the harbour master [book]. Profits went down in 2020 [book].",
        "Sure! Here is what I found:\n\n## Key facts\n\nAccording to [book], Marram dries out.\n\n"
        "The sources do not say who owns it. Let me know if you need more details.",
        "Marram dries out [book]. It has 30 moorings [book].",
        "## Saltby\n\n- Moorings: 85 [book]\n- Has a fuel berth [book]",
        "### Access and facilities\n\nSaltby has:\n1. 85 moorings\n2. a fuel berth [book]",
        TABLE.format(85, 30) + "\n\nSource: [book]",
        "**Who runs the harbour?**\n\nAnn Reed does [^1].\n\n[^1]: book",
        "Ann Reed [book]",
        "Based on your harbour guide, Marram dries out [book]. The guide doesn't "
        "appear to address fees, and I wasn't able to find the depth. Happy to dig further!",
        "> ⚠️ **Warning:** Marram dries out [book].\n\nPlease check with a professional first.",
        "## Tides and Seamanship Today\n\nMarram dries out [book].\n\nSources:\n- Harbour guide",
        '{"harbour_master": "Ann Reed", "sources": ["book"]}',
    ],
)
def test_a_true_answer_passes_in_any_layout(draft):
    verdict = verdict_on(draft)
    assert verdict.outcome == "pass", verdict.reason


@pytest.mark.parametrize(
    "claim",
    [
        "Saltby cannot be entered at any tide",
        "The harbour master is Bob Stone",
        "Saltby has moorings for 30 boats",
        "Profit rose by 12% in 2020",
        "The moon is made of cheese",
        "Saltby has a fuel berth and a casino",
        "The ferry is the Curlew",  # true, but not by the passage that it cites
    ],
)
def test_a_false_claim_is_rejected_and_named(claim):
    verdict = verdict_on(f"{claim} [book].")
    assert verdict.outcome == "reject", verdict.reason
    assert claim in verdict.reason


@pytest.mark.parametrize(
    "rest",
    [
        "Marram has a casino.",
        "It has 85 moorings [book].",
        "## Marram has a fuel berth",
        "## Pirates burned down the customs house",
        "Marram has a fuel berth, as follows:",
        "## Saltby\n\n- Moorings: 30 [book]",
        TABLE.format(30, 85),
        "The sources do not say who owns it, but Bob Stone is the harbour master.",
        "The sources do not mention that Ann Reed was arrested.",
        "Here is what I found: Bob Stone is the harbour master.",
        "I found Bob Stone is the harbour master.",
        "Did you know that Marram has a fuel berth?",
        "```\nBob Stone is the harbour master.\n```",
        "<!-- Bob Stone is the harbour master. -->",
        "## Reed arrested for fraud",
        "I found Saltby owns Marram.",
        "| Reed jailed | Notes |\n|---|---|",
        "**Free for visitors.**",
        "Why did Reed resign?",
        "Profit rose, didn't it?",
        "The sources do not say why Reed was jailed.",
        "The sources do not give the cause (Reed stole the money).",
        "The sources do not say who the harbour master is.",
        "Ask a lawyer, since Reed stole the money.",
        "> **Note:** Marram has a casino.",
        "```note\nMarram has a casino.\n```",
        "## Marram\n\nThere are moorings for 85 boats.",
    ],
)
def test_no_layout_smuggles_a_claim(rest):
    verdict = verdict_on(f"Marram dries out [book].\n\n{rest}")
    assert verdict.outcome == "reject", verdict.reason
    assert "The claim" in verdict.reason


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Does Saltby have a fuel berth?", "Yes", "No"),
        ("Be brief. Which harbour has 85 moorings?", "Saltby", "Marram"),
        ("How many boats can moor at Marram?", "30 boats", "85 boats"),
        ("How many boats can moor at Marram?", "Thirty boats", "Eighty-five boats"),
    ],
)
def test_a_bare_answer_is_read_with_its_question(question, right, wrong):
    outcomes = [verdict_on(f"{each} [book].", goal=question).outcome for each in (right, wrong)]
    assert outcomes == ["pass", "reject"]


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        ("Saltby has 55 more moorings than Marram [book].", "pass"),
        ("Marram has 55 more moorings than Saltby [book].", "reject"),
        ("The difference is 55, and Bob Stone is the harbour master [book].", "reject"),
        ("Marram dries out [book]. Gales are forecast for Saltby tonight.", "pass"),
        ("Marram dries out [book]. Pirates hold the quay.", "reject"),
    ],
)
def test_a_claim_may_rest_on_a_tool_but_not_on_its_echo(draft, outcome):
    uses = [
        Use("calculator", expression="85 - 30"),
        Use("forecast", place="Saltby"),
        Use("note", text="Pirates hold the quay."),
    ]
    verdict = verdict_on(draft, uses=uses)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(("answer", "outcome"), [("Yes", "pass"), ("No", "reject")])
def test_a_yes_or_a_no_is_tested_after_its_reasons_too(answer, outcome):
    draft = f"Saltby has a fuel berth [book].\n\n**Answer: {answer}**"
    assert verdict_on(draft, goal="Does Saltby have a fuel berth?").outcome == outcome


def test_a_bare_yes_to_what_no_passage_speaks_of_is_rejected():
    assert verdict_on("Yes [book].", goal="Is Saltby popular with divers?").outcome == "reject"


@pytest.mark.parametrize(
    ("draft", "outcome"),
    [
        ("Saltby does not have 90 moorings. It has 85 [book].", "pass"),
        ("You are right that Saltby has 90 moorings [book].", "reject"),
    ],
)
def test_the_askers_figure_may_be_denied_but_not_affirmed(draft, outcome):
    verdict = verdict_on(draft, goal="Does Saltby have 90 moorings?")
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(
    ("draft", "expression", "outcome"),
    [
        ("The rent is £1,900 a month", "950 * 2", "reject"),
        ("A year's rent comes to £11,400 (£950 × 12)", "950 * 12", "pass"),
        ("Sales were $1.1 billion higher than costs", "4.2 - 3.1", "pass"),
        ("Sales were $1.1 million higher than costs", "4.2 - 3.1", "reject"),
        ("Costs were about 74% of sales", "3100 / 4200 * 100", "pass"),
    ],
)
def test_a_sum_keeps_its_scale_and_replaces_no_figure_of_the_source(draft, expression, outcome):
    source = "The rent is £950 a month. Sales were $4.2 billion, and costs were $3.1 billion."
    uses = [Use("calculator", expression=expression)]
    verdict = verdict_on(f"{draft} [book].", source, uses=uses)
    assert verdict.outcome == outcome, verdict.reason


@pytest.mark.parametrize(("name", "outcome"), [("Ann Reed", "pass"), ("Bob Stone", "reject")])
@pytest.mark.parametrize("place", ["data", "file"])
def test_claims_in_a_drafts_data_and_reports_are_tested(place, name, outcome):
    def look():
        return [tools.Source("book", BOOK)]

    async def write_up(mind):
        await mind.use("look", {})
        text = "Marram dries out [book]."
        if place == "data":
            return Completion(text, data={"harbour_master": name})
        report = Artifact.of("report.md", f"The harbour master is {name}.")
        return Completion(text, artifacts=(report,))

    agent = Agent("a", model=ScriptedModel([]), tools=[look], strategy=write_up)
    team = Team("t", [agent], checks=[checks.Grounded()], attempts=1)
    assert team.run_sync("Who runs it?").verdicts[-1].outcome == outcome


@pytest.mark.parametrize(("boats", "outcome"), [(30, "pass"), (85, "reject")])
def test_a_claim_is_found_deep_in_a_long_page(boats, outcome):
    filler = "The coast path is popular with walkers. " * 400
    page = f"{filler}{BOOK} {filler}"
    assert verdict_on(f"Marram can moor {boats} boats [book].", page).outcome == outcome


@pytest.mark.parametrize(
    ("claim", "source", "outcome"),
    [
        ("Auf den Stegen sind Hunde verboten", GERMAN, "pass"),
        ("Auf den Stegen sind Hunde erlaubt", GERMAN, "reject"),
        ("图书馆星期一不开门", CHINESE, "pass"),
        ("张伟担任青石图书馆的馆长", CHINESE, "reject"),
        ("Anna Ried is the harbour master", GERMAN, "pass"),
        ("Bob Stone is the harbour master", GERMAN, "reject"),
    ],
)
def test_other_languages_go_to_the_multilingual_model(claim, source, outcome):
    verdict = verdict_on(f"{claim} [book]", source)
    assert (verdict.outcome, verdict.model) == (outcome, Settings().entailment_multilingual)


def test_a_language_that_no_model_knows_is_inconclusive():
    text = "Ilé ìkàwé náà ti wà ní títì ní ọjọ́ Ajé, ó sì ní ìwé púpọ̀"
    verdict = verdict_on(f"{text} [book]", text)
    assert verdict.outcome == "inconclusive"
    assert "judge: true" in verdict.reason


def test_the_verdict_names_the_model_and_what_it_left_and_costs_no_call():
    result = run("Marram dries out [book]. I could not find its fees.\n\n```python\nx = 'y'\n```")
    [verdict] = result.verdicts
    assert verdict.model == Settings().entailment
    assert all(word in " ".join(verdict.unseen) for word in ("really lack", "code blocks"))
    assert result.usage.calls == 2  # both are the author's


def test_without_a_judge_the_verdict_says_that_claims_went_untested(monkeypatch):
    monkeypatch.setenv("MOOTHALL_ENTAILMENT", "./nowhere")
    verdict = verdict_on("Bob Stone runs it [book].", check=checks.Grounded(judge=False))
    assert verdict.outcome == "pass"
    assert "claims" in verdict.unseen[0]


def test_a_language_model_says_when_it_saw_only_part_of_a_source():
    judge = ScriptedModel([{"reason": "Claim 1 holds.", "outcome": "pass"}])
    check = checks.Grounded(judge=True, model={"name": "j", "backend": judge, "context": 2000})
    verdict = verdict_on("Marram dries out [book].", BOOK * 200, check=check)
    assert "1. Marram dries out. [book]" in judge.prompts[-1]
    assert "a cited passage" in verdict.unseen[0]


@pytest.mark.parametrize(
    ("config", "message"),
    [(None, "There is no entailment model in"), ({"model_type": "bert"}, "cannot test claims")],
)
def test_a_model_that_cannot_be_had_stops_the_run_before_any_call(monkeypatch, config, message):
    if config:
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            write(f"mine/{file}", json.dumps(config))
    monkeypatch.setenv("MOOTHALL_ENTAILMENT", "./mine")
    monkeypatch.setenv("MOOTHALL_CACHE", "cache")
    model = ScriptedModel([])
    with pytest.raises(SetupError, match=message):
        Team("t", [Agent("a", model=model)], checks=[checks.Grounded()]).run_sync("Go")
    assert not model.prompts


@pytest.mark.parametrize(
    "options",
    [
        "Smiles of a Summer Night or Two Idiots in Hollywood",
        "Smiles of a Summer Night, Heat or Two Idiots in Hollywood",
        "Heat, Smiles of a Summer Night, or Two Idiots in Hollywood",
    ],
)
def test_a_comparison_across_passages_is_named_as_untested_and_has_no_support(options):
    def look():
        return [
            tools.Source("a", "Smiles of a Summer Night is a 1955 Swedish comedy film."),
            tools.Source("b", "Two Idiots in Hollywood is a 1988 American comedy film."),
        ]

    model = ScriptedModel([Use("look"), "Smiles of a Summer Night [a; b]"])
    team = Team("t", [Agent("a", model=model, tools=[look])], checks=["grounded"], attempts=1)
    result = team.run_sync(f"Which film was released first, {options}?")
    assert "the options that it compares" in " ".join(result.unseen)
    assert result.score == 0
