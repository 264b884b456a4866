"""The interface that every agent and check implements, so that a `Worker` can run it."""

from typing import Protocol

from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work


class Executor(Protocol):
    """Anything that takes work and completes it: a model, function, person, check or team.

    Three attributes are optional:

    - `bids`: the function that answers invitations and announced tasks.
    - `sees_originals`: if true, it validates drafts with the values that `redact` replaced.
    - `instructions`: its system prompt, which validators in the same process are shown.
    """

    async def prepare(self, resources: RunResources) -> None:
        """Get ready before any room opens, or raise a SetupError."""

    async def perform(self, work: Work) -> object:
        """Do the work. Return a move, or any value that `to_move` can turn into one."""
