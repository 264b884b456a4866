"""What a judge is shown."""

import pytest
from support.commands import write
from support.teams import doing, saying, verdict_on

from moothall import Agent, Artifact, Assign, Completion, Conclude, Task, Team, checks
from moothall.testing import ScriptedModel, Use

PASS = {"reason": "Fine.", "outcome": "pass"}


def rate(city: str) -> str:
    """A venue's rate."""
    return "EUR 4200 a day"


def judged_by(model, form):
    critic = Agent("critic", model=model)
    validator = Team("critics", [critic], checks=[]) if form == "team" else critic
    return checks.Judge(model=model) if form == "judge" else checks.Agent(validator)


@pytest.mark.parametrize("form", ["judge", "agent", "team"])
def test_a_judge_is_shown_all_that_the_author_saw(form):
    judge = ScriptedModel([PASS])
    script = ScriptedModel([Use("rate", city="Lisbon"), "EUR 3200."])
    author = Agent("a", instructions="We close at five.", model=script, tools=[rate])
    Team("t", [author], checks=[judged_by(judge, form)]).run_sync(
        "Our rate?", instruction="Answer in Portuguese.", files=[write("terms.txt", "No refunds.")]
    )
    for seen in ("We close at five.", "in Portuguese", "No refunds.", "Lisbon", "EUR 4200 a day"):
        assert seen in judge.prompts[0]


def test_a_judge_is_shown_the_tools_of_a_team_in_a_child_room():
    script = ScriptedModel([Use("rate", city="Lisbon"), "EUR 3200."])
    inner = Team("inner", [Agent("a", model=script, tools=[rate])], checks=[])
    judge = ScriptedModel([PASS])
    Team("outer", [inner], checks=[checks.Judge(model=judge)]).run_sync("Our rate?")
    assert "EUR 4200 a day" in judge.prompts[0]


RATES = Completion("See the file.", {"vat": "a fifth"}, (Artifact.of("rates.csv", "Lisbon,4200"),))


@pytest.mark.parametrize("form", ["judge", "agent", "team"])
def test_a_judge_is_shown_the_drafts_data_and_files(form):
    judge = ScriptedModel(["Verdict: PASS"], name="critic")
    verdict = verdict_on(RATES, judged_by(judge, form))
    assert (verdict.outcome, verdict.model) == ("pass", "critic")
    assert "Lisbon,4200" in judge.prompts[0]
    assert "a fifth" in judge.prompts[0]


@pytest.mark.parametrize("flow", ["graph", "autonomous"])
def test_a_judge_is_shown_what_an_earlier_step_or_task_handed_to_the_author(flow):
    def write_up(work):
        if work.kind == "task":
            return "EUR 3200."
        return Conclude("EUR 3200.") if work.tasks else Assign({"clerk": "Fetch the rates"})

    members = [doing(write_up, "writer"), saying(RATES, name="clerk")]
    judge = ScriptedModel([PASS])
    steps = {"fetch": {"agent": "clerk", "on_pass": "write"}}
    steps["write"] = {"agent": "writer", "on_pass": "done"}
    options = {"steps": steps} if flow == "graph" else {"flow": flow}
    Team("t", members, **options, checks=[checks.Judge(model=judge)]).run_sync("Our rate?")
    assert "Lisbon,4200" in judge.prompts[-1]


def test_a_goal_that_is_handed_on_keeps_its_instruction_for_author_and_judge():
    def lead(work):
        return Conclude() if work.tasks else Assign({"author": Task(work.goal, checks=["judge"])})

    author, judge = saying("Hello"), ScriptedModel([PASS])
    team = Team("t", [lead, author], flow="autonomous", checks=[checks.Judge(model=judge)])
    assert team.run_sync("Greet me", instruction="In Portuguese.").status == "delivered"
    assert "In Portuguese." in author.seen[0].instruction
    assert "In Portuguese." in judge.prompts[0]
