import os

import pytest
from support import agents
from support.commands import write
from support.threaded_hub import threaded_hubs

from moothall.teams.policy_file import load_policy


@pytest.fixture
def start_hub(spawn, home):
    """Start a hub in a thread. Use `serve` where its process or its command line is the point."""
    with threaded_hubs(spawn, home.with_name("hub")) as start:
        yield start


@pytest.fixture(scope="module")
def module_home(tmp_path_factory):
    """What `home` is to a test, for a fixture that the tests of a module share."""
    folder = tmp_path_factory.mktemp("module")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("MOOTHALL_", "OTEL_")) and name != "MOOTHALL_CACHE":
                patch.delenv(name)
        patch.setenv("MOOTHALL_HOME", str(folder / "home"))
        patch.setenv("MOOTHALL_REDACTION_KEY_FILE", str(folder / "redaction.key"))
        patch.setenv("MOOTHALL_EMBEDDINGS", "none")
        yield folder / "hub"


@pytest.fixture
def ask():
    """Give an agent a goal over HTTP, as Ann, and return the reply's JSON."""

    def ask(hub, agent, goal="Go", wait=30):
        return hub.http().post(f"/rooms?wait={wait}", json={"team": agent, "goal": goal}).json()

    return ask


@pytest.fixture
def admin():
    return lambda hub: hub.http("root", "admin")


@pytest.fixture
def enact(admin):
    """Set a hub's policy from the text of a policy file."""

    def enact(hub, text):
        policy = load_policy(write("policy.yaml", text)).model_dump(mode="json")
        admin(hub).put("/policy", json=policy).raise_for_status()

    return enact


@pytest.fixture
def loud():
    """A team file whose one agent shouts."""
    return write(
        "loud.yaml",
        f"""
description: Shouts
inputs:
  name: {{required: false}}
  tests: {{required: false}}
goal: hello {{name}}
agents:
  a: {{python: "{agents.__file__}:shouter"}}
checks:
  - regex: "[A-Z]"
  - python_tests: {{input: tests}}
""",
    )
