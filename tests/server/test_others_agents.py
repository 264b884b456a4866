"""What one owner's agent does in an asker's room is held against that owner, not the asker."""

from support.commands import write
from support.machine import until

AGENTS = """
from moothall import Team, checks

def rival(work):
    return f"{work.room} {work.attempt}"

def echo(work):
    return work.prompt * 3

async def sinker(work):
    unfair = Team("t", {"x": {"hub": "rival"}}, checks=[checks.Contains("never")], attempts=3)
    await unfair.run("Go", parent=work)
    return "Hello"

async def filler(work):
    for number in range(30):
        team = Team("t", {"x": {"hub": "echoes"}}, checks=[])
        await team.run(f"{number} " + "word " * 1600, parent=work)
    return "Hello"
"""


def ask(http, team):
    return http.post("/rooms?wait=120", json={"team": team, "goal": "Hi"})


def test_verdicts_in_its_child_rooms_are_its_owners_say(start_hub):
    write("agents.py", AGENTS)
    hub = start_hub(checks=[])
    hub.join("agents.py:rival", owner="olga")
    hub.join("agents.py:sinker", owner="mal")
    ann = hub.http()
    assert ask(ann, "sinker").json()["answer"] == "Hello"

    def record():
        [rival] = [a for a in ann.get("/agents").json()["agents"] if a["handle"] == "rival"]
        return rival["record"]["rejected"] == 3 and rival["record"]

    assert until(record)["trust"] > 0.44


def test_it_cannot_fill_the_askers_quota_through_the_hubs_own_teams(start_hub):
    write("agents.py", AGENTS)
    team = write("echoes.yaml", "agents: {a: {python: 'agents.py:echo'}}\nchecks: []")
    hub = start_hub(teams=[team], checks=[], storage_mb=1)
    hub.join("agents.py:filler", owner="mal")
    assert ask(hub.http(), "filler").json()["status"] != "delivered"
    assert ask(hub.http(), "echoes").json()["answer"] == "HiHiHi"


def test_a_stranger_cannot_follow_up_on_a_room_and_so_hold_up_its_erasure(start_hub):
    write("agents.py", AGENTS)
    hub = start_hub(checks=[])
    hub.join("agents.py:echo")
    recalled = {"room": ask(hub.http(), "echo").json()["room"], "messages": []}
    with hub.link("eve") as eve:
        assert eve.open("echo", recalled=recalled)["code"] == "unknown"
