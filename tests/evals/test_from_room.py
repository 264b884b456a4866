"""`moothall case` saves a past room as a case."""

from pathlib import Path

import pytest
from support.commands import moothall, write
from support.teams import doing, saying

from moothall import Artifact, Team, evaluate
from moothall.cli.hub_requests import with_link
from moothall.evals.cases.case import load_cases
from moothall.evals.cases.from_room import save_room_as_case


def test_a_room_becomes_a_case_that_gives_the_team_the_same_again():
    def report(work):
        files = [(file.name, file.content) for file in work.artifacts]
        return str([work.instruction, work.inputs, files, work.data, work.ask("And?")])

    team = Team("t", [doing(report, "a")], checks=[], redact=["email"])
    given = {
        "inputs": {"to": "ann@example.org", "logo": Artifact.of("logo.txt", "bob@example.org")},
        "files": [Artifact.of("src/app.py", "x = 1")],
        "instruction": "Briefly",
        "data": {"n": 1},
    }
    result = team.run_sync("Go", on_question=lambda question: "More", **given)
    write("evals/cases.jsonl", '{"goal": "Other", "replies": "x"}')
    assert moothall("case", result.room, "evals/cases.jsonl").returncode == 0
    assert "already" in moothall("case", result.room, "evals/cases.jsonl").stderr
    trial = evaluate(team, "evals/cases.jsonl").trials[1]
    assert (trial.id, trial.grade, trial.answer) == (result.room, "right", result.answer)
    assert "ann@example.org" in trial.expected


@pytest.mark.parametrize("data", [["a", "b"], [], {"file": "report.md"}])
def test_delivered_data_is_saved_as_the_one_right_answer(data):
    team = Team("t", [saying(data, data, "a")], checks=[])
    room = team.run_sync("Go").room
    with_link(lambda link: save_room_as_case(link, room, Path("c.jsonl"), None), None)
    report = evaluate(team, "c.jsonl", repeats=2, concurrency=1)
    assert [trial.grade for trial in report.trials] == ["right", "wrong"]


def test_a_room_that_delivered_nothing_lacks_expected():
    team = Team("t", [saying("too many words")], checks=[{"max_words": 1}], attempts=1)
    assert "add its `expected`" in moothall("case", team.run_sync("Go").room, "a.jsonl").stdout


def test_a_follow_up_gets_its_earlier_conversation_as_a_file():
    team = Team("t", [saying("first", "other")], checks=[])
    later = team.run_sync("Again", after=team.run_sync("Go").room)
    moothall("case", later.room, "b.jsonl", "--expected", "second")
    [case] = load_cases("b.jsonl", {}, None)
    assert (case.expected, case.files[0].read_text()) == ("second", "[asker] Go\n[author] first")


def test_only_json_lines_can_be_added_to():
    room = Team("t", [saying("x")], checks=[]).run_sync("Go").room
    assert "Name a .jsonl file" in moothall("case", room, "b.csv").stderr
