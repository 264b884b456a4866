"""A working copy, and the actions on it."""

from contextlib import ExitStack

import pytest

from moothall.tools.workspace.actions import FileActions
from moothall.tools.workspace.tree import Tree
from moothall.workspace.repository import Repository


@pytest.fixture
def actions_on():
    """Return a function from files, by their paths, to the actions on a copy of them."""
    with ExitStack() as stack:

        def build(files):
            contents = {
                name: content.encode() if isinstance(content, str) else content
                for name, content in files.items()
            }
            repository = stack.enter_context(Repository.of_files(contents))
            return FileActions(Tree(repository.take_copy()))

        yield build
