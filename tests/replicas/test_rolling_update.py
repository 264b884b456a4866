"""A team's file is changed one replica at a time, while its rooms run."""

from pathlib import Path

from support.commands import write
from support.hub import RunningHub
from support.machine import until

AGENTS = """
import asyncio, pathlib

async def old(work):
    while work.goal == "slow" and work.attempt == 1 and not pathlib.Path("go").exists():
        await asyncio.sleep(0.05)
    return "old and good" if work.feedback else "old"

async def new(work):
    return "new and good"
"""


def test_each_room_keeps_to_its_version_and_a_withdrawn_version_gives_way(spawn, postgres):
    def start(version):
        members = f"{{{version}: {{python: 'agents.py:{version}'}}}}"
        write(f"{version}/team.yaml", f"name: t\nagents: {members}\nchecks: [contains: good]")
        write(f"{version}/agents.py", AGENTS)
        arguments = ("--team", f"{version}/team.yaml")
        return RunningHub(spawn, Path(version).absolute(), arguments, {"MOOTHALL_DB": postgres})

    def ask(hub, goal, wait=60):
        return hub.http().post(f"/rooms?wait={wait}", json={"team": "t", "goal": goal}).json()

    old = start("old")
    slow = [ask(old, "slow", wait=0)["room"] for _ in range(6)]
    new = start("new")
    assert {ask(hub, "quick")["answer"] for hub in (old, new) * 3} == {"new and good"}
    Path("go").touch()
    for room in slow:
        assert new.http().get(f"/rooms/{room}?wait=60").json()["answer"] == "old and good"

    new.process.terminate()
    new.process.wait()
    until(lambda: "old" in old.http().get("/teams").json()[0]["charter"]["members"])
    assert ask(old, "quick")["answer"] == "old and good"
