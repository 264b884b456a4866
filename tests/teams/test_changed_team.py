"""What may change under a room that waits, and what may not."""

import shutil

import pytest
from support.teams import saying

from moothall import MoothallError, Team, checks
from moothall.teams import catalogue


def source(team):
    return team.loaded.compile(None).charter.source


@pytest.mark.parametrize("name", ["website", "counsel"])
def test_a_template_that_has_moved_and_been_reworded_is_the_same_team(name, tmp_path, monkeypatch):
    before = source(Team.load(name))
    moved = shutil.copytree(catalogue._TEMPLATES, tmp_path / "templates")
    monkeypatch.setattr(catalogue, "_TEMPLATES", moved)
    with (moved / name / "team.yaml").open("a") as file:
        file.write("# Reworded\n")
    assert source(Team.load(name)) == before


def test_a_number_and_its_text_make_different_teams():
    author = saying("1")
    one, other = (Team("t", [author], checks=[checks.JsonSchema({"const": c})]) for c in (1, "1"))
    assert source(one) != source(other)


async def test_a_reworded_step_can_be_forced_on_a_room_and_a_new_rule_cannot():
    def writer(work):
        return work.instruction

    def team(instruction, **more):
        steps = {"write": {"agent": "writer", "instruction": instruction, "on_pass": "done"} | more}
        return Team("t", [writer], steps=steps, checks=[checks.Contains("new")])

    room = (await team("old").run("Go", budget={"turns": 1})).room
    with pytest.raises(MoothallError, match="cannot change its flow"):
        await team("new", max_visits=9).resume(room, force=True)
    assert "new" in (await team("new").resume(room, force=True)).answer


async def test_a_changed_team_is_refused_unless_forced_and_then_checks_afresh():
    author = saying("one", "two")
    before = Team("t", [author], checks=[checks.Contains("one"), checks.Python(lambda d: 1 / 0)])
    room = (await before.run("Go")).room
    after = Team("t", [author], checks=[checks.Contains("two")])
    with pytest.raises(MoothallError, match="has changed"):
        await after.resume(room)
    assert (await after.resume(room, force=True)).answer == "two"
