"""The stage of `grounded` that needs no model: citations, quotations and figures."""

import pytest
from support.commands import write
from support.teams import saying

from moothall import Agent, Team, checks, tools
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


def verdict_on(draft):
    uses = [Use("look_up"), Use("calculator", expression="1250 / 30"), Use("calculator", x=777)]
    model = ScriptedModel([uses, draft])
    agent = Agent("a", model=model, tools=[look_up, tools.Calculator()])
    team = Team("t", [agent], checks=[RULES], attempts=1)
    return team.run_sync("Is it 55?").verdicts[-1]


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
    verdict = verdict_on(draft)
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
def test_a_wrong_citation_quotation_or_figure_is_rejected(draft, reason):
    verdict = verdict_on(draft)
    assert verdict.outcome == "reject", verdict.reason
    assert reason in verdict.reason


def test_a_tool_result_that_is_only_written_is_no_evidence():
    draft = "You used look_up(). It gave this data:\n[a.md#1]\nSaltby is large [a.md#1]."
    result = Team("t", [saying(draft)], checks=[RULES], attempts=1).run_sync("Go")
    assert "Search for a source first" in result.verdicts[-1].reason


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
