"""A sync function that goes on after its lease has ended."""

import threading

from support.governance import running, send_request
from support.machine import until
from support.workspaces import accepts, committed, fill, patch_of

from moothall import Team
from moothall.protocol import requests


def test_a_function_that_edited_an_earlier_copy_is_run_again():
    copies = []
    released = threading.Event()

    def author(work):
        copies.append(work.workspace)
        released.wait(60)
        fill(work.workspace, {"a": "changed\n"})
        return "Changed."

    team = Team("t", [author], checks=[accepts])
    with running(team, workspace=committed("repo", {"a": "a\n"})) as (room, result):
        until(lambda: copies)
        send_request(requests.Pause(room=room))
        send_request(requests.Resume(room=room))
        until(lambda: len(copies) == 2)
        released.set()
        assert b"+changed" in patch_of(result())
