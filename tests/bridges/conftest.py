import os

import pytest
from support import offered
from support.commands import Processes
from support.hub import RunningHub


@pytest.fixture(scope="session")
def hub(tmp_path_factory):
    """One hub for all these tests. An agent that is asked alone must write at most 200 words."""
    with Processes() as spawn, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MOOTHALL_")]:
            patch.delenv(name)
        patch.setenv("MOOTHALL_EMBEDDINGS", "none")
        patch.setenv("MOOTHALL_HOME", str(home := tmp_path_factory.mktemp("hub")))
        hub = RunningHub(spawn, home, ["--check", "max_words=200"])
        hub.join(f"{offered.__file__}:everything", "--capacity", 50)
        patch.undo()
        yield hub
