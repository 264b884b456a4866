"""The stock strategies, and users' own."""

import itertools
import re

import pytest
from support.commands import write
from support.provider import Answer
from support.teams import Log, doing, run

from moothall import Agent, Completion, Team, checks, tools
from moothall.errors import SetupError
from moothall.testing import ScriptedModel


def thoughts(log):
    return [fact.text for fact in log.of("thought")]


def test_direct_makes_one_call_and_has_no_thoughts():
    result, log = run("qav", Agent("a", model=ScriptedModel(["Hi"]), strategy="direct"))
    assert result.answer == "Hi"
    assert result.usage.calls == 1
    assert thoughts(log) == []


def test_a_chain_of_thought_leads_to_the_answer_and_stays_out_of_it():
    model = ScriptedModel(["17 * 3 = 51", lambda prompt: "51" if "= 51" in prompt else "54"])
    result, log = run("qav", Agent("a", model=model, strategy="chain_of_thought"))
    assert result.answer == "51"
    assert thoughts(log) == ["17 * 3 = 51"]
    assert result.usage_by["work"].calls == 2
    assert [event.audience for event in log if event.kind == "thought"] == [("a",)]


def maze(prompt):
    """The door that looks best leads to two dead ends. Only the other leads out."""
    path = tuple(re.findall(r"(?m)^\d\. (\w+)$", prompt))
    if "Propose" in prompt:
        doors = {(): ["dim", "bright", "barred"], ("bright",): ["pit", "wall"], ("dim",): ["gate"]}
        return {"steps": doors[path]}
    if "Check the last step" in prompt:
        outlooks = {"bright": "likely", "dim": "unlikely", "gate": "solved"}
        return {"reason": "So it looks.", "outlook": outlooks.get(path[-1], "impossible")}
    return " ".join(path) if "These steps solve it" in prompt else "lost"


def through_the_maze(**options):
    model = ScriptedModel(itertools.repeat(maze))
    return run("qav", Agent("a", model=model, strategy={"tree_of_thoughts": options}))


def test_a_tree_of_thoughts_prunes_and_backs_up_from_a_dead_end():
    result, log = through_the_maze()
    assert result.answer == "dim gate"
    seen = [thought.partition("\n")[0] for thought in thoughts(log)]
    assert seen == [
        "Step 1: dim",
        "Step 1: bright",
        "Step 1: barred",
        "Step 2: pit",
        "Step 2: wall",
        "That leads nowhere. Back to step 1: dim",
        "Step 2: gate",
    ]


@pytest.mark.parametrize(
    ("limit", "answer", "scored"),
    [({"depth": 1}, "lost", 3), ({"branchings": 2}, "lost", 5), ({"breadth": 1}, "dim gate", 2)],
)
def test_a_tree_keeps_to_its_size(limit, answer, scored):
    result, log = through_the_maze(**limit)
    assert result.answer == answer
    assert len(thoughts(log)) == scored


def plan(*steps):
    return {"steps": [{"task": task, "by": by} for task, by in steps]}


def live_rate() -> float:
    raise ConnectionError("the feed is down")


def stored_rate() -> float:
    return 1.25


def test_a_plan_sends_steps_to_tools_and_is_made_anew_when_one_fails():
    def second_plan(prompt):
        assert "the feed is down" in prompt
        return plan(("Get yesterday's rate", "stored_rate"), ("Multiply", "calculator"))

    first_plan = plan(("Get the rate", "live_rate"), ("Multiply", "calculator"))
    script = [first_plan, {}, second_plan, {}, {"expression": "80 * 1.25"}, lambda p: p[-3:]]
    kit = [live_rate, stored_rate, tools.Calculator()]
    result, log = run("qav", Agent("a", model=ScriptedModel(script), tools=kit, strategy="plan"))
    assert result.answer == "100"
    assert [f.intent.tool for f in log.of("acted")] == ["live_rate", "stored_rate", "calculator"]


def test_a_plan_sends_steps_to_members_and_goes_round_one_that_fails():
    def second_plan(prompt):
        assert "step-1 (flaky): failed" in prompt
        return plan(("Convert 80", "flaky"), ("Convert 80", "steady"))

    script = [plan(("Get the rate", "stored_rate"), ("Convert 80", "flaky")), {}, second_plan]
    model = ScriptedModel([*script, plan(), {"move": "conclude"}])
    flaky = doing(lambda work: 1 / 0, "flaky")
    steady = doing(lambda work: "100", "steady")
    lead = Agent("lead", model=model, tools=[stored_rate], strategy="plan")
    result, _ = run("centralized", lead, flaky, steady)
    assert result.answer == "100"
    assert [(t.to, t.status) for t in result.tasks.values()] == [
        ("flaky", "failed"),
        ("steady", "done"),
    ]
    assert "1.25" in flaky.seen[0].prompt


def test_a_plan_is_made_anew_only_as_often_as_allowed():
    failing = [plan(("Get it", "live_rate")), {}]
    model = ScriptedModel([*failing, *failing, "I cannot tell."])
    agent = Agent("a", model=model, tools=[live_rate], strategy={"plan": {"replans": 1}})
    assert run("qav", agent)[0].answer == "I cannot tell."


def manager_of(name: str) -> str:
    return {"Ann": "Bo", "Bo": "Cy"}[name]


def test_react_chooses_each_use_by_what_the_last_one_gave():
    def onward(prompt):
        name = re.findall(r'data:\n"?(\w+)', prompt)[-1]
        return {"thought": f"It is {name}.", "tool": "manager_of", "arguments": {"name": name}}

    start = {"thought": "Begin with Ann.", "tool": "manager_of", "arguments": {"name": "Ann"}}
    script = [start, onward, {"thought": "Done.", "tool": "none"}, lambda p: p.split("\n")[-3]]
    agent = Agent("a", model=ScriptedModel(script), tools=[manager_of], strategy="react")
    result, log = run("qav", agent)
    assert result.answer == "Cy"
    steps = [event.kind for event in log if event.kind in ("thought", "acted", "observed")]
    assert steps == ["thought", "acted", "observed"] * 2 + ["thought"]


THOUGHT = {"thought": "That is the wrong name."}


def test_react_does_not_let_a_small_model_answer_from_an_error():
    script = [{"name": "Al"}, THOUGHT, {"name": "Ann"}, {**THOUGHT, "tool": "none"}, "Bo"]
    small = {"name": "small", "backend": ScriptedModel(script), "small": True}
    _, log = run("qav", Agent("a", model=small, tools=[manager_of], strategy="react"))
    assert [fact.observation.failed for fact in log.of("observed")] == [True, False]


def test_a_small_model_stops_using_tools_after_three_failures_in_a_row():
    script = [{"name": "Al"}, THOUGHT, {"name": "Di"}, THOUGHT, {"name": "Ed"}, "Nobody"]
    small = {"name": "small", "backend": ScriptedModel(script), "small": True}
    result, log = run("qav", Agent("a", model=small, tools=[manager_of], strategy="react"))
    assert [fact.observation.failed for fact in log.of("observed")] == [True] * 3
    assert result.answer == "Nobody"


def forgetful(prompt):
    if "Why was that rejected" in prompt:
        return "Always state the unit."
    return "5 km" if "state the unit" in prompt else "5"


def test_a_rejection_becomes_a_lesson_for_later_attempts_and_later_rooms():
    def attempts_at(goal, strategy="reflexion"):
        agent = Agent("a", model=ScriptedModel(itertools.repeat(forgetful)), strategy=strategy)
        result = Team("t", [agent], checks=[checks.Regex("km")]).run_sync(goal)
        return result.status, result.attempts

    assert attempts_at("How far is the station from the harbour?") == ("delivered", 2)
    assert attempts_at("How far is the station from the market?") == ("delivered", 1)
    assert attempts_at("Tell me a distance") == ("delivered", 2)
    assert attempts_at("How far is the station from the market?", "direct")[0] == "rejected"


def test_the_rejection_that_ends_a_room_is_a_lesson_too():
    model = ScriptedModel(["5", "5 km"])
    agent = Agent("a", model=model, strategy="reflexion")
    team = Team("t", [agent], checks=[checks.Contains("km")], attempts=1)
    assert [team.run_sync("How far?").status for _ in range(2)] == ["rejected", "delivered"]
    assert "The answer '5' was rejected" in model.prompts[1]


async def majority(mind):
    samples = [await mind.think("Answer.", vary=True) for _ in range(3)]
    return Completion(max(samples, key=samples.count))


async def test_ones_own_strategy_resumes_without_repeating_a_call_or_a_thought():
    model = ScriptedModel(["7", "8", SetupError("No key."), "8"])
    log = Log()
    team = Team("t", [Agent("a", model=model, strategy=majority)], checks=[])
    stopped = await team.run("Go", on_event=log.append)
    result = await team.resume(stopped.room, on_event=log.append)
    assert stopped.status == "failed"
    assert result.answer == "8"
    assert thoughts(log) == ["7", "8", "8"]


def test_a_model_that_imitates_sees_the_examples_and_not_the_work():
    async def opposite(mind):
        return Completion(await mind.imitate("Give the opposite.", {"up": "down"}, "wet"))

    model = ScriptedModel(["dry"])
    result, log = run("qav", Agent("a", model=model, strategy=opposite))
    assert result.answer == "dry"
    assert thoughts(log) == ["dry"]
    assert model.prompts == ["Give the opposite.\nup\ndown\nwet"]


def test_what_a_model_says_beside_a_tool_call_is_a_thought(provider):
    provider.will(Answer("I will look.", calls=[("manager_of", '{"name": "Ann"}')]), "Bo")
    model = provider.model()
    assert thoughts(run("qav", Agent("a", model=model, tools=[manager_of]))[1]) == ["I will look."]


def test_a_validator_follows_its_strategy_too():
    model = ScriptedModel(["It is rude.", {"reason": "Rude.", "outcome": "reject"}])
    critic = checks.Agent(Agent("critic", model=model, strategy="chain_of_thought"))
    result, _ = run("qav", doing(lambda work: "Shoo", "a"), checks=[critic], attempts=1)
    assert result.status == "rejected"
    assert "It is rude." in model.prompts[1]


@pytest.mark.parametrize(
    ("strategy", "complaint"),
    [
        ("reflection", "Did you mean 'reflexion'"),
        ("{tree_of_thoughts: {breadth: 0}}", "breadth"),
        ("mine.py:plain", "async def"),
    ],
)
def test_a_wrong_strategy_is_named_with_its_line(strategy, complaint):
    write("mine.py", "def plain(mind): pass")
    with pytest.raises(SetupError, match=f"t.yaml:3: .*{complaint}"):
        Team.load(write("t.yaml", f"agents:\n  a:\n    strategy: {strategy}\n"))


def test_a_single_string_or_outcome_counts_as_one_note():
    async def looking(mind):
        await mind.think("And so?", "one note")
        return await mind.use("manager_of", {"name": "Ann"})

    model = ScriptedModel(["So.", "Bo"])
    result, _ = run("qav", Agent("a", model=model, strategy=looking, tools=[manager_of]))
    assert result.answer == "Bo"
    assert "one note" in model.prompts[0]
    assert "You used manager_of(" in model.prompts[1]


def test_compute_answers_with_what_the_script_printed():
    model = ScriptedModel(["```python\nopen('chart-2.txt', 'w').write('x')\nprint(42)\n```"])
    result, _ = run("qav", Agent("a", model=model, strategy="compute", tools=["python"]))
    assert result.answer.endswith("The answer is 42.")
