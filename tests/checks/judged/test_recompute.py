"""The `recompute` check."""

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
