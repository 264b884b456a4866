"""`Tool`, the base class of every tool. A tool offers a model one or more actions."""

from collections.abc import Sequence
from typing import ClassVar

from moothall.config.fingerprints import non_default_settings
from moothall.config.options import Options
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.action import Action


class ToolError(ValueError):
    """A tool's failure, with a message that is written for the model."""


class Tool(Options):
    """A tool's settings. A subclass sets `key`, and implements `actions`."""

    key: ClassVar[str]
    """The tool's name in a team file."""
    sees_originals: ClassVar[bool] = True
    """Under `redact`, its arguments are restored. Not for one that could send or re-encode them."""
    syntax: ClassVar[str] = "txt"
    """The language of its arguments, as a file's suffix. It decides how an original is quoted."""
    gives_instructions: ClassVar[bool] = False
    """What it gives is for the model to follow, since the agent's owner has put it there."""
    gives_sources: ClassVar[bool] = False
    """It only looks things up, and finds passages that an answer can cite."""
    pages_itself: ClassVar[bool] = False
    """Its outcomes fit a page and can be had again, so it has no use for `read_more`."""

    approval: bool = False
    """Each use waits for the asker's yes."""

    @property
    def needs_originals(self) -> bool:
        """Whether to restore its arguments.

        A tool that reads only the room's files needs no originals, since those hold placeholders.
        """
        return self.sees_originals

    def fingerprint(self) -> object:
        """Return a value that changes when the tool's behaviour may have."""
        return [self.key, non_default_settings(self)]

    async def prepare(self, resources: RunResources) -> None:
        """Get ready before any room opens, or raise a SetupError."""

    async def actions(self, work: Work) -> Sequence[Action]:
        """Return what the model can call during this work."""
        raise NotImplementedError

    async def opening(self, work: Work) -> Sequence[str | Action]:
        """Return what the model reads before the request. It must not change between attempts.

        A text is shown as it is. An action without parameters stands for the text that it returns:
        it is recorded like any use, and so runs once for a whole conversation. It is not offered to
        the model, and a SetupError that it raises ends the work before any model is paid.
        """
        return ()
