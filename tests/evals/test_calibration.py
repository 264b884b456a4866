"""`moothall calibrate` counts a check's mistakes on labelled drafts."""

import json

import pytest
from support.commands import moothall, moothall_json, write
from support.provider import Answer

DRAFTS = """goal,draft,label
Name a colour,red,right
Name a colour,It is green,Yes
Name a colour,table,wrong
Name a colour,I do not know,WRONG
Name a colour,chair,0
"""


def test_each_check_is_checked_by_itself_and_with_the_others():
    flags = "--check", "max_words=1", "--check", "contains=e"
    found = moothall_json("calibrate", write("drafts.csv", DRAFTS), *flags)["checks"]
    assert [
        (c["check"], c["passed_wrong"], c["wrong"], c["rejected_right"], c["right"]) for c in found
    ] == [
        ("max_words", 2, 3, 1, 2),
        ("contains", 1, 3, 0, 2),
        ("all together", 1, 3, 1, 2),
    ]
    assert [mistake["id"] for mistake in found[2]["mistakes"]] == ["2", "3"]


@pytest.fixture
def team(provider):
    """The arguments that calibrate a team's validating agent."""
    model = json.dumps(provider.model())
    write("t.yaml", f"model: {model}\nagents: {{a: Writes, b: Checks}}\nchecks: [agent: b]")
    return write("d.csv", DRAFTS), "--team", "t.yaml", "--limit", 1


def test_an_inconclusive_verdict_is_counted_apart(provider, team):
    provider.will("Hmm")
    shown = moothall("calibrate", *team).stdout
    assert shown.split("\n")[-3].split()[-1] == "1"
    assert shown.count("0 of 0, - (-)") == 2


def test_a_wrong_key_stops_it(provider, team):
    provider.will(Answer(status=401))
    ended = moothall("calibrate", *team)
    assert ended.returncode == 2
    assert "refused the API key" in ended.stderr


def test_grounded_is_run_on_the_given_sources():
    row = {"goal": "How long?", "sources": {"a": "It is 40 m."}, "label": False}
    drafts = write("d.json", json.dumps([{**row, "draft": f"It is {n} m [a]."} for n in (40, 50)]))
    [found] = moothall_json("calibrate", drafts, "--check", "grounded")["checks"]
    assert (found["passed_wrong"], found["wrong"]) == (1, 2)


def test_an_unknown_label_is_refused():
    drafts = write("e.csv", "goal,draft,label\nGo,x,maybe")
    ended = moothall("calibrate", drafts, "--check", "judge")
    assert ended.returncode == 2
    assert "row 1: Cannot use the label 'maybe'" in ended.stderr


def test_recorded_calls_are_replayed_unless_it_is_fresh(provider, team):
    provider.will('{"reason": "", "outcome": "pass"}')
    assert moothall("calibrate", *team).returncode == 0
    provider.will(Answer(status=401))
    assert moothall("calibrate", *team).returncode == 0
    assert "refused the API key" in moothall("calibrate", *team, "--fresh").stderr
