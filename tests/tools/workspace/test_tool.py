"""The `workspace` tool in a room: its shell, its warnings and its opening."""

import pytest
from support.commands import write
from support.teams import Log

from moothall import Agent, MoothallError, Team, tools
from moothall.testing import ScriptedModel, Use

TEST = "from app import X\n\ndef test_x():\n    assert X == 2\n"


@pytest.fixture(autouse=True)
def project():
    write("project/app.py", "X = 1\n")
    write("project/test_app.py", TEST)


def outcomes_of(uses, tool=None, **options):
    agent = Agent("a", model=ScriptedModel([uses, "Done"]), tools=[tool or tools.Workspace()])
    events = []
    team = Team("t", [agent], checks=[])
    team.run_sync("Go", workspace="project", on_event=events.append, **options)
    return [fact.observation.text for fact in Log(events).of("observed")]


def test_the_shell_gives_the_status_both_ends_of_the_output_and_its_time_limit():
    uses = [
        Use("shell", command="cat app.py; echo oh >&2; exit 3"),
        Use("shell", command="seq 100000"),
        Use("shell", command="sleep 600", seconds=0.2),
        Use("shell", command="sleep 600", seconds=600),
    ]
    failed, long, early, late = outcomes_of(uses, tools.Workspace(limits={"seconds": 3}))
    assert failed == "X = 1\noh\n[Exit status 3]"
    assert long.startswith("1\n2\n")
    assert "\n100000\n[To see what was cut" in long
    assert len(long) < 17_000
    assert early.endswith("limit of 0.2 seconds. `seconds` can be up to 3.]")
    assert late.endswith("limit of 3 seconds.]")


def test_a_change_to_an_existing_test_is_warned_of_at_once_unless_it_is_allowed():
    uses = [
        Use("edit", path="test_app.py", old="== 2\n", new="== 2\n\ndef test_y():\n    assert X\n"),
        Use("edit", path="test_app.py", old="== 2", new="== 1"),
        Use("shell", command="git checkout HEAD -- test_app.py"),
        Use("shell", command="rm test_app.py"),
    ]
    warned = ["Warning: test_app.py" in text for text in outcomes_of(uses)]
    assert warned == [False, True, False, True]
    assert "Warning" not in "".join(outcomes_of(uses[:2], allow_test_changes=True))


def test_without_a_workspace_no_model_is_called():
    model = ScriptedModel(["Done"])
    with pytest.raises(MoothallError, match="--workspace DIR"):
        Team("t", [Agent("a", model=model, tools=["workspace"])], checks=[]).run_sync("Go")
    assert model.prompts == []
