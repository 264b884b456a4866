import os

import pytest
from support import bridge_teams
from support.commands import Processes
from support.threaded_hub import threaded_hubs

from moothall import checks


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """One hub for a module's tests. An agent that is asked alone must write at most 200 words."""
    home = tmp_path_factory.mktemp("hub")
    with (
        Processes() as spawn,
        threaded_hubs(spawn, home) as start_hub,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("MOOTHALL_")]:
            patch.delenv(name)
        patch.setenv("MOOTHALL_EMBEDDINGS", "none")
        patch.setenv("MOOTHALL_HOME", str(home))
        hub = start_hub(checks=[checks.MaxWords(200)])
        hub.join(f"{bridge_teams.__file__}:everything", "--capacity", 50)
        patch.undo()
        yield hub
