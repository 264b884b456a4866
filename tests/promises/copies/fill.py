"""Made stored.zip with release 0.1.0: one room, and each kind of copy of it. Never edit it.

Run it in an empty folder, with tests/ on the path.
"""

import json
import os
from pathlib import Path

from support.governance import send_request
from support.provider import Provider

from moothall import Agent, Team, checks, evaluate
from moothall.protocol import control
from moothall.testing import ScriptedModel, Use


def clerk(*replies):
    agent = Agent("clerk", model=ScriptedModel(replies), tools=["state"], memory=True)
    return Team("desk", [agent], checks=[checks.Contains("is")], redact=["email"])


def fill():
    keep = Use("set_state", key="k", value="stateword", scope="team")
    read = Use("get_state", key="k", scope="team")
    goal = "What is the code of the boathouse?"
    rooms = {"first": clerk(keep, "It is codeword").run_sync(f"{goal} ann@x.org bob@x.org").room}
    rooms["later"] = clerk(read, "It is as I said").run_sync(f"{goal} bob@x.org").room
    rooms["follow_up"] = clerk("It is nothing").run_sync("Thanks", after=rooms["first"]).room
    send_request(control.Alert(room=rooms["first"], seq=1, rule="own", text="alertword"))
    with Provider() as provider:
        provider.will("recordedword", "keptword")
        team = Team("quiz", [Agent("a")], checks=[], model=provider.model())
        rooms["trial"] = evaluate(team, [{"goal": "One"}]).trials[0].room
        evaluate(team, [{"goal": "Two"}])
    Path("rooms.json").write_text(json.dumps(rooms))


if __name__ == "__main__":
    os.environ.update(
        MOOTHALL_HOME="stored",
        MOOTHALL_REDACTION_KEY_FILE="redaction.key",
        MOOTHALL_EMBEDDINGS="none",
    )
    fill()
