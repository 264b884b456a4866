"""Agents whose profiles are the rows of a table."""

from pathlib import Path

import pytest
from support.commands import write

from moothall import Agent, Team
from moothall.errors import SetupError
from moothall.testing import ScriptedModel

PANEL = "Name,Age,Town,Skills\nÉlodie,34,Lyon,wine|rugby\nBo {age},007,Umeå,\n"


@pytest.mark.parametrize(
    "saved",
    [
        PANEL.encode(),
        PANEL.replace(",", ";").encode("utf-8-sig"),
        f"Our panel\n\n{PANEL}\n".replace(",", "\t").encode("utf-16"),
    ],
    ids=["commas", "semicolons", "tabs below a title"],
)
def test_each_row_is_an_agent_whose_cells_stay_text(saved):
    Path("panel.csv").write_bytes(saved)
    model = ScriptedModel(["Hello"])
    first, second = Agent.from_table("panel.csv", instructions="You live in {town}.", model=model)
    assert first.name == "Élodie"
    assert first.card.skills == ("wine", "rugby")
    Team("t", [second], checks=[]).run_sync("Go")
    assert model.prompts[0].startswith("You are Bo {age}.\nage: 007\nYou live in Umeå.")


def test_a_team_file_takes_its_members_from_a_table():
    write("team/panel.csv", PANEL)
    write("team/t.yaml", "flow: round_robin\nagents: {chair: Leads, panel: {profiles: panel.csv}}")
    assert [*Team.load("team/t.yaml").loaded.spec.agents] == ["chair", "Élodie", "Bo {age}"]


@pytest.mark.parametrize(
    ("table", "shared", "said"),
    [
        ("who,age\nAnn,3", {}, "no column `name`"),
        ("name,age\nAnn,3\nAnn,4", {}, "profile 2 needs a name of its own"),
        ("name,age\nAnn,3", {"instructions": "{ages}"}, "Did you mean 'age'"),
        ("name,age\n", {}, "has 0 profiles"),
    ],
)
def test_a_wrong_table_is_explained(table, shared, said):
    with pytest.raises(SetupError, match=said):
        Agent.from_table(write("panel.csv", table), **shared)
