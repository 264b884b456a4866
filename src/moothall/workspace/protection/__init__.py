"""Decide which parts of a change would weaken the tests that are to check it.

`paths` tells tests and their settings from other files by name, and `commands` finds the scripts
that a command runs. Some files may change in part: `settings` compares the sections that bear on a
run, and `additions` whether a file of tests has only gained new ones. `review` puts these together.
"""

from moothall.workspace.protection.review import (
    Protection,
    Review,
    forbidden_changes,
)

__all__ = ["Protection", "Review", "forbidden_changes"]
