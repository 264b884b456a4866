"""Which figures and words in tools' results count as evidence."""

import pytest

from moothall import Agent, Artifact, Team, checks, tools
from moothall.testing import ScriptedModel, Use

RULES = checks.Grounded(judge=False)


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
def test_a_figure_that_a_tool_found_or_computed_from_known_ones_is_evidence(uses, draft):
    assert outcome_after(uses, draft) == "pass"
