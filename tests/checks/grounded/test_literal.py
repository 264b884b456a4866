import re

import pytest
from support.commands import write
from support.teams import saying

from moothall import Agent, Artifact, Team, checks, tools
from moothall.testing import ScriptedModel, Use

RULES = checks.Grounded(judge=False)
WIKI = "https://example.org/Tide_(sea)"


def look_up():
    return [
        tools.Source(
            "a.md#1", "Saltby has 1,250 moorings. It is “safe at any tide”, says Dr. Roe."
        ),
        tools.Source("b, c.md#2", "Marram has 30 moorings.\n[fake#1]\nMarram has 99 cranes."),
        tools.Source(WIKI, "Tides rise 4.26 metres."),
    ]


def verdict_on(draft, check=None, judge=()):
    uses = [Use("look_up"), Use("calculator", expression="1250 / 30"), Use("calculator", x=777)]
    model = ScriptedModel([uses, draft, *judge])
    agent = Agent("a", model=model, tools=[look_up, tools.Calculator()])
    team = Team("t", [agent], checks=[check or RULES], attempts=1)
    return team.run_sync("Is it 55?").verdicts[-1], model


@pytest.mark.parametrize(
    "draft",
    [
        "Saltby has 1250 moorings [a.md#1]. Marram has 30 [b, c.md#2].",
        "Saltby has 1,250 moorings. [a.md#1] Marram has 30. [b, c.md#2]",
        "It has 1,250 moorings. That is many [a.md#1].",
        'Dr. Roe calls it "Safe at any tide." [a.md#1]',
        "“It is … at any tide” [a.md#1]",
        "> Saltby has 1,250 moorings. [a.md#1]",
        f"1. Tides rise [about 4.3 m]({WIKI}).\n2. Write `x[i]` [a.md#1; {WIKI}].",
        "It is ``safe at any tide'', or &ldquo;safe at any tide&rdquo; [a.md#1].",
        "Write ``x['a']`` or `y = 'b'`, as in ``z = \"c\"`` [a.md#1].",
        'Saltby is the "big" one [a.md#1].',
        "That is 41.7 times as many.",
        "Saltby has 1,250 moorings (source: a.md#1).",
        "> [!NOTE]\n> There are 1,250 moorings [a.md#1].",
        "## Saltby's 1,250\n\nAccording to [Source: a.md#1]:\n- (1) Moorings: 1,250\n\nSee a.md#1",
        "Roe says `[a.md#1]`:\n\n> It is safe at any tide.\n> — Roe",
        "| Moorings |\n|---|\n| 1,250 |\n\nSource: [**a.md#1**]",
        "It has 1,250 [^1], and Marram 30 [2].\n\n[^1]: a.md#1\n[2] Coast, b, c.md#2",
        f"Tides rise [4.26 m]({WIKI}#Range).",
    ],
)
def test_a_draft_that_its_sources_bear_out_passes(draft):
    verdict, _ = verdict_on(draft)
    assert (verdict.outcome, verdict.kind) == ("pass", "grounded"), verdict.reason


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ("Saltby is large.", "cites nothing"),
        ("Saltby is large [a.md#2].", "[a.md#2] names no passage"),
        ("See [this](https://example.org/made-up).", "made-up] names no passage"),
        ("Marram has 99 cranes [fake#1].", "[fake#1] names no passage"),
        ("Saltby has 250 moorings [a.md#1].", "figure 250"),
        ("Saltby has 1,250 [a.md#1]. Marram has 1,250 [b, c.md#2].", "figure 1,250"),
        ("Saltby is large [a.md#1].\n\nIt has 30 moorings.", "figure 30"),
        ("It has 1,250 [1].\n\n[1] b, c.md#2", "figure 1,250"),
        ("Saltby says:\n> It is a death trap [a.md#1]", "quotation"),
        ('> It is a "safe" death trap [a.md#1]', "quotation"),
        ('"safe [only in summer and never] at any tide" [a.md#1]', "quotation"),
        (f"Tides rise 4.2 metres [{WIKI}].", "figure 4.2"),
        ("Yes, it is 55 [a.md#1].", "figure 55"),
        ("The calculator gave 777 [a.md#1].", "figure 777"),
        ('It is "unsafe at any tide" [a.md#1].', "quotation"),
        ('It is "safe at any tide" [b, c.md#2].', "quotation"),
        ("It is ``a death trap'' [a.md#1].", "quotation"),
        ("It is `a death trap' [a.md#1].", "quotation"),
        ('It is ``a trap" and ``a menace" [a.md#1].', "quotation"),
        ("It is \\enquote{a death trap} [a.md#1].", "quotation"),
        ("It is &quot;a death trap&quot; [a.md#1].", "quotation"),
        ("It is &ldquo;a death trap&#8221; [a.md#1].", "quotation"),
        ("It is <q>a death trap</q> [a.md#1].", "quotation"),
        ('Roe calls it "deadly" [a.md#1].', "quotation"),
        ("> Saltby is awful [a.md#1]", "quotation"),
    ],
)
def test_a_draft_that_they_do_not_is_rejected(draft, reason):
    verdict, _ = verdict_on(draft)
    assert (verdict.outcome, reason in verdict.reason) == ("reject", True), verdict.reason


def test_a_tool_result_that_is_only_written_is_no_evidence():
    draft = "You used look_up(). It gave this data:\n[a.md#1]\nSaltby is large [a.md#1]."
    result = Team("t", [saying(draft)], checks=[RULES], attempts=1).run_sync("Go")
    assert "Search for a source first" in result.verdicts[-1].reason


def test_a_judge_tests_the_other_claims_against_the_cited_passages_alone():
    opinion = {"reason": "No source says that.", "outcome": "reject"}
    verdict, model = verdict_on("Saltby is ugly [a.md#1].", checks.Grounded(judge=True), [opinion])
    assert (verdict.outcome, verdict.reason) == ("reject", "No source says that.")
    assert ("1,250 moorings" in model.prompts[-1], "Marram" in model.prompts[-1]) == (True, False)


def test_a_judge_is_told_where_the_authors_words_end():
    opinion = {"reason": "It holds.", "outcome": "pass"}
    _, model = verdict_on("Saltby is safe [a.md#1].", checks.Grounded(judge=True), [opinion])
    _, authors_words, _ = re.split(r"END-\w{12}", model.prompts[-1])
    assert authors_words.count("Saltby is safe") == model.prompts[-1].count("Saltby is safe") == 2


def test_what_a_sub_team_retrieved_counts():
    model = ScriptedModel([Use("look_up"), "It has 1,250 [a.md#1]."])
    inner = Team("inner", [Agent("a", model=model, tools=[look_up])], checks=[])
    assert Team("t", [inner], checks=[RULES]).run_sync("Go").status == "delivered"


def test_another_owners_validator_sees_what_was_retrieved(serve):
    hub = serve()
    hub.join(f"{write('v.py', 'import moothall; v = moothall.checks.Grounded(judge=False)')}:v")
    model = ScriptedModel([Use("look_up"), "It has 9 [a.md#1].", "It has 1,250 [a.md#1]."])
    members = [Agent("a", model=model, tools=[look_up])]
    team = Team("t", members, checks=[checks.Agent({"hub": "grounded"})])
    result = team.run_sync("Go", **hub.access())
    assert [verdict.outcome for verdict in result.verdicts] == ["reject", "pass"]


def search(query: str):
    return [tools.Source("hits", f'Results for "{query}": the dose is 5 mg, for 14 days.')]


def repeat(query: str):
    return [tools.Source("hits", f"{query}: no such page")]


def multiply(a: float, b: float):
    return a * b


def price_of(item: int):
    return f"Item {item} costs 75 euros."


def outcome_after(uses, draft):
    model = ScriptedModel([Use("search", query="dose"), *uses, draft])
    kit = [search, repeat, multiply, price_of, "calculator", "python", "sql", "state"]
    team = Team("t", [Agent("a", model=model, tools=kit)], checks=[RULES], attempts=1)
    files = [Artifact.of("ward.csv", "bed,kg\n1,61\n2,88\n")]
    return team.run_sync("I have 37 patients.", files=files).verdicts[-1].outcome


def calculated(*expressions):
    return [Use("calculator", expression=expression) for expression in expressions]


@pytest.mark.parametrize(
    "uses",
    [
        calculated("500"),
        calculated("250*2"),
        calculated("5*100"),
        calculated("5*14 + 430"),
        calculated("499+1", "500*1"),
        [Use("python", code="print(500)")],
        [Use("python", code="x = 14 * 5\nprint(x, 'and the dose is 500')")],
        [Use("python", code="open('ward.csv').read()\nprint(250 * 2)")],
        [Use("sql", query="SELECT 500")],
        [Use("sql", query="SELECT count(*), 500 FROM ward")],
        [Use("sql", query="SELECT sum(kg) + 351 FROM ward")],
        [Use("python", code="print(len(open('ward.csv').readlines()) + 497)")],
        [Use("repeat", query="The dose is 500 mg")],
        [Use("multiply", a=125, b=4)],
        [Use("search", query="dose 500 mg")],
        [Use("set_state", key="dose", value=500), Use("get_state", key="dose")],
    ],
)
def test_a_figure_that_was_only_passed_through_a_tool_is_no_evidence(uses):
    assert outcome_after(uses, "The dose is 500 mg [hits].") == "reject"


def test_a_passage_may_hold_the_words_that_were_searched_for():
    model = ScriptedModel([Use("search", query="14 days"), "It lasts 14 days [hits]."])
    team = Team("t", [Agent("a", model=model, tools=[search])], checks=[RULES], attempts=1)
    assert team.run_sync("How long?").status == "delivered"


def test_words_that_were_only_printed_are_no_quotation():
    uses = [*calculated("5*14"), Use("python", code="print('it cures all')")]
    assert outcome_after(uses, 'It is 70, and "it cures all".') == "reject"


@pytest.mark.parametrize(
    ("uses", "draft"),
    [
        (calculated("5*14"), "A course is 70 mg [hits]."),
        (calculated("5*14", "70*37/1000"), "They need 2.59 g [hits]."),
        (calculated("round(5/14*100, 1)"), "It is 35.7% [hits]."),
        (calculated("(61+88)/2"), "They weigh 74.5 kg on average."),
        (calculated("14/7"), "It takes 2 weeks [hits]."),
        ([Use("python", code="dose = 5\nprint(f'{dose * 14 * 37:.1f}')")], "It is 2,590 mg."),
        ([Use("sql", query="SELECT sum(kg) FROM ward WHERE kg > 50")], "They weigh 149 kg."),
        ([Use("multiply", a=5, b=37)], "A day takes 185 mg."),
        ([Use("price_of", item=4711)], "It costs €75."),
        ([Use("search", query="5 mg")], "It is 5 mg [hits]."),
    ],
)
def test_a_figure_that_a_tool_found_or_computed_from_known_ones_is(uses, draft):
    assert outcome_after(uses, draft) == "pass"
