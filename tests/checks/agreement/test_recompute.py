"""The `recompute` check."""

from support.teams import saying

from moothall import Agent, Team, checks
from moothall.testing import ScriptedModel


def test_recompute_knows_the_earlier_room_and_whose_script_it_kept():
    scripts = ["```python\nprint(4)\n```", "```python\nprint(8)\n```"]
    model = ScriptedModel(["4", scripts[0], "9", scripts[1], "8"])
    team = Team("t", [Agent("a")], model=model, checks=[checks.Recompute()])
    first = team.run_sync("Two and two apples?")
    result = team.run_sync("Double that.", instruction="In dozens.", after=first.room)
    assert result.answer == "8"
    assert result.same_model
    assert "Two and two apples?" in model.prompts[3]
    assert "In dozens." in model.prompts[3]


def test_a_later_draft_passes_on_an_earlier_script():
    model = ScriptedModel(["1 / 0", "print(305.0)"])
    team = Team("t", [saying("336", "305")], model=model, checks=["recompute"])
    result = team.run_sync("How many rolls?")
    assert (result.answer, result.assurance, result.score) == ("305", ["judged"], 1)


def test_a_checker_whose_scripts_all_fail_writes_new_ones_and_then_passes_nothing():
    team = Team("t", [saying("3")], model=ScriptedModel(["oops"] * 6), checks=["recompute"])
    result = team.run_sync("How much?")
    assert (result.status, result.usage.calls) == ("inconclusive", 6)
