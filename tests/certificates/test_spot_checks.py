"""People's labels of live deliveries, which can withdraw a certificate."""

import pytest
from support.commands import moothall, moothall_json

from moothall import Team, certify


@pytest.mark.usefixtures("sql")
def test_labels_that_contradict_the_bound_withdraw_it_and_raise_an_alert(team_file, cases):
    team = Team.load(team_file)
    file = cases(easy=14, hard_doubt=9)
    assert certify(team, file, max_wrong=0.2, spot_checks=1).certified
    waiting = team.run_sync("ask me")
    team.run_sync("in doubt")
    rooms = [team.run_sync(f"hard {n}").room for n in range(4)]
    assert [(each["room"], each["answer"]) for each in moothall_json("label")] == [
        (room, "no") for room in rooms
    ]

    withdrawn = [moothall_json("label", room, "wrong")["withdrawn"] for room in rooms]
    assert withdrawn == [False, False, False, True]
    [alert] = moothall_json("alerts")
    assert "4 of 4 live answers wrong" in alert["text"]
    assert "withdrawn" in moothall("certificates").stdout

    assert team.run_sync("new").certificate is None
    assert team.run_sync("in doubt").status == "rejected"
    assert moothall_json("reply", waiting.room, "Sure")["certificate"] is None
    assert not certify(team, file, max_wrong=0.2).certified


def test_without_spot_checks_nothing_waits_for_a_label(team_file, cases):
    team = Team.load(team_file)
    certify(team, cases(easy=9), max_wrong=0.3)
    room = team.run_sync("new").room
    assert moothall_json("label") == []
    assert "waits for no label" in moothall("label", room, "right").stderr


def test_only_admins_and_the_teams_owner_see_and_label_its_answers(team_file, cases, serve):
    hub = serve()
    ann = hub.env("ann", "asker")
    moothall(
        "certify", team_file, cases(easy=9), "--max-wrong", "0.3", "--spot-checks", "1", env=ann
    )
    room = moothall_json("run", team_file, "new", env=ann)["room"]
    for name, role, may in (("eve", "asker", False), ("root", "admin", True)):
        with hub.http(name, role) as http:
            assert len(http.get("/spot-checks").json()) == may
            assert len(http.get("/certificates?everyone=true").json()) == may
            assert http.put(f"/spot-checks/{room}", json={"right": True}).is_success == may
    assert moothall_json("certificates", env=ann)[0]["labelled"] == 1
