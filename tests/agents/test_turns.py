"""How capable and small models take turns and vote."""

import pytest
from support.teams import doing, run, saying

from moothall import Agent, Artifact, Completion, Team, checks
from moothall.testing import ScriptedModel


def small(*replies):
    model = ScriptedModel(replies)
    return model, {"name": "small", "backend": model, "small": True}


def test_a_capable_models_turn_is_one_call_and_waiting_is_none():
    tasks = [
        {"to": "**Finder**", "text": "Find", "name": "facts"},
        {"to": "writer", "text": "Write", "after": ["facts"], "checks": ["contains"]},
    ]
    lead = ScriptedModel([{"move": "assign", "tasks": tasks}, {"move": "conclude"}])
    writer = ScriptedModel(["ok text"])
    judge = ScriptedModel([{"reason": "", "outcome": "pass"}])
    members = (
        Agent("lead", model=lead),
        saying("a fact", name="finder"),
        Agent("writer", model=writer),
    )
    result, _ = run(
        "autonomous", *members, checks=[checks.Contains("ok"), checks.Judge(model=judge)]
    )
    assert result.answer == "ok text"
    calls = {purpose: usage.calls for purpose, usage in result.usage_by.items()}
    assert calls == {"coordination": 2, "work": 1, "checking": 1}
    assert sum(usage.tokens for usage in result.usage_by.values()) == result.usage.tokens
    assert lead.prompts[1].count("a fact") == 1
    assert writer.prompts[0].count("a fact") == 1


@pytest.mark.parametrize(
    ("move", "answer"),
    [
        ({"move": "Conclude", "text": "42", "to": None, "reason": "Easy."}, "42"),
        ({"move": "conclude", "text": {"n": 42}}, '{"n": 42}'),
    ],
)
def test_a_slip_that_leaves_no_doubt_costs_no_second_call(move, answer):
    assert run("autonomous", Agent("a", model=ScriptedModel([move])))[0].answer == answer


def test_a_model_is_offered_only_the_legal_moves_and_told_why_one_was_refused():
    first = ScriptedModel(
        [{"move": "say", "text": "Hi", "to": "zed"}, {"move": "say", "text": "Hi"}]
    )
    second = ScriptedModel([{"move": "conclude", "text": "The end"}])
    assert (
        run("round_robin", Agent("a", model=first), Agent("b", model=second))[0].answer == "The end"
    )
    assert '"enum": ["say", "ask", "conclude", "decline"]' in first.prompts[0]
    assert "zed cannot speak next" in first.prompts[1]


def test_a_models_conclusion_brings_along_the_files_of_its_tasks():
    assign = {"move": "assign", "tasks": [{"to": "coder", "text": "Code"}]}
    lead = ScriptedModel([assign, {"move": "conclude", "text": "Here it is."}])
    coder = Agent("coder", model=ScriptedModel(["def f(): pass"]), writes="python")
    result, _ = run("centralized", Agent("lead", model=lead), coder)
    assert [file.name for file in result.artifacts] == ["solution.py"]


def test_results_that_are_put_forward_together_may_include_one_that_is_only_a_file():
    tasks = [{"to": "report", "text": "Write"}, {"to": "chart", "text": "Draw"}]
    lead = ScriptedModel(
        [{"move": "assign", "tasks": tasks}, {"move": "deliver", "names": ["report", "chart"]}]
    )
    chart = saying(Completion("", artifacts=(Artifact.of("c.svg", "<svg/>"),)), name="chart")
    result, _ = run("centralized", Agent("lead", model=lead), saying("Up", name="report"), chart)
    assert (result.answer, [file.name for file in result.artifacts]) == ("Up", ["c.svg"])


def test_a_questioner_that_concludes_in_words_keeps_the_answerers_files():
    moves = ScriptedModel([{"move": "say", "text": "Code"}, {"move": "conclude", "text": "Done."}])
    coder = Agent("coder", model=ScriptedModel(["def f(): pass"]), writes="python")
    assert run("qav", Agent("q", model=moves), coder)[0].artifacts[0].name == "solution.py"


async def test_a_model_asks_the_asker_on_its_turn():
    model = ScriptedModel(
        [{"move": "ask", "text": "Where?"}, {"move": "conclude", "text": "Oslo!"}]
    )
    team = Team("t", [Agent("a", model=model)], flow="autonomous", checks=[])
    assert (await team.resume((await team.run("Go")).room, reply="Oslo")).answer == "Oslo!"
    assert "The reply: Oslo" in model.prompts[1]


def test_a_small_model_makes_the_same_moves_in_a_tighter_form():
    tasks = [{"to": "b", "text": "Find it"}, {"to": "c", "text": "Draw it"}]
    script, model = small(
        {"move": "assign", "tasks": tasks, "in_order": False},
        {"move": "deliver", "names": ["b", "c"]},
        {"move": "conclude"},
        "Both are done.",
    )
    workers = (doing(lambda work: f"did {work.prompt}", name) for name in "bc")
    result, _ = run(
        "centralized", Agent("lead", model=model), *workers, checks=[checks.Contains("Both")]
    )
    assert result.drafts[-2].text == "did Find it\n\ndid Draw it"
    assert result.answer == "Both are done."
    assert '"enum": ["b", "c"]' in script.prompts[0]
    assert "decline" not in script.prompts[0]


def test_a_small_model_chooses_the_next_step_from_a_list():
    script, model = small({"move": "say", "text": "The screen is black.", "to": "tech"})
    steps = {"route": {"agent": "router", "next": ["bills", "tech"]}}
    steps |= {name: {"agent": name, "on_pass": "done"} for name in ("bills", "tech")}
    ends = [saying(f"by {name}", name=name) for name in ("bills", "tech")]
    assert run("graph", Agent("router", model=model), *ends, steps=steps)[0].answer == "by tech"
    assert '"enum": ["bills", "tech"]' in script.prompts[0]


def test_a_model_votes_among_the_others_drafts():
    def pick_the_best(prompt):
        return {"best": prompt.partition(":\nbest\n")[0][-1] if ":\nbest\n" in prompt else "x"}

    ranker = Agent("ranker", model=ScriptedModel([pick_the_best]))
    rivals = saying("poor", name="a"), saying("best", name="b")
    assert run("competitive", *rivals, ranker, pick="ranker")[0].answer == "best"


def test_a_model_in_a_quorum_backs_a_conclusion_or_says_why_not():
    opener = Agent("a", model=ScriptedModel([{"move": "conclude", "text": t} for t in "xy"]))
    opinions = [{"reason": "Too thin.", "outcome": "reject"}, {"reason": "", "outcome": "pass"}]
    result, _ = run("distributed", opener, Agent("b", model=ScriptedModel(opinions)))
    assert result.answer == "y"
    assert "Too thin." in result.drafts[0].feedback
