"""The processes that `serve` starts."""

import psutil
from support.commands import write
from support.machine import until

READER = """
import os, subprocess, sys
import moothall

@moothall.agent(description="Reads stdin, and has a program read it")
def reader(work):
    program = subprocess.run([sys.executable, "-c", "import sys; sys.stdin.read()"], timeout=20)
    return f"{os.getpid()} {program.returncode} {sys.stdin.read()!r}"
"""


def test_a_served_team_cannot_wait_on_the_hubs_pipe_and_ends_when_the_hub_is_killed(serve):
    write("app.py", READER)
    write("desk.yaml", "agents: {a: {python: 'app.py:reader'}}\nchecks: []\nattempts: 1")
    hub = serve("--team", "desk.yaml")
    result = hub.http().post("/rooms?wait=60", json={"team": "desk", "goal": "Go"}).json()
    pid, *read = result["answer"].split()
    assert read == ["0", "''"]

    child = psutil.Process(int(pid))
    hub.kill()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
