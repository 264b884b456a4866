"""A workspace as the log records it. A draft in such a room is a patch to its starting tree."""

import re
from operator import not_
from typing import Annotated, Final

from pydantic import Field

from moothall.protocol.strings import Identifier
from moothall.protocol.values import Value
from moothall.protocol.work.content import Artifact

PATCH_NAME: Final = "changes.patch"
PART_MB = 8
"""The size of a snapshot's parts, which is within a hub's default limit for one file."""
MAX_PARTS = 200


TreeId = Annotated[Identifier, Field(pattern=r"^[0-9a-f]{40}$")]


class StartingTree(Value):
    """The files that a room's authors start from, and what they may do to the tests among them."""

    tree: TreeId
    """The id that git gives to the tree."""
    tests_may_change: bool = Field(False, exclude_if=not_)
    """The asker has allowed changes to existing tests, and to what configures them."""


class Snapshot(StartingTree):
    """A starting tree, with the git packs that hold it."""

    parts: Annotated[tuple[Artifact, ...], Field(min_length=1, max_length=MAX_PARTS)]
    """The packs, cut into pieces, in order. Each is named PACK/PIECE."""
    earlier_trees: Annotated[tuple[TreeId, ...], Field(max_length=MAX_PARTS)] = ()
    """In a follow-up: the tree before each earlier room's change was added to it, oldest first."""
    ignored: tuple[str, ...] = ()
    """The asker's patterns for git to ignore, besides those in the tree's own files."""

    @property
    def starting_tree(self) -> StartingTree:
        return StartingTree(tree=self.tree, tests_may_change=self.tests_may_change)


def is_patch(file: Artifact) -> bool:
    """Whether this is a change to the workspace. In a prompt it may be named N/changes.patch."""
    return re.fullmatch(rf"(\d+/)?{re.escape(PATCH_NAME)}", file.name) is not None
