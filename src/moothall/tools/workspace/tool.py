"""`Workspace`: the tool's settings, its actions, and what it tells a model at the start."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.runtime.project.baseline import run_baseline
from moothall.runtime.project.run import ProjectCommand
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.sandbox.program import Limits
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool
from moothall.tools.workspace.actions import FileActions, Shell
from moothall.tools.workspace.overview import describe_repository
from moothall.tools.workspace.protected import ProtectionWatch
from moothall.tools.workspace.tree import Tree
from moothall.workspace.working_copy import WorkingCopy

FIRST_TEST_RUN = "first_test_run"
"""The name under which the run of the tests on the starting tree is recorded."""

_MAX_FAILURE_CHARACTERS = 6000
_NO_WORKSPACE = (
    "This team works on a repository, and has been given none. Name its folder with "
    "--workspace DIR (in Python, workspace=…)."
)


class Workspace(Tool):
    """Search, read and edit a copy of the room's workspace, and run commands in the sandbox."""

    key: ClassVar[str] = "workspace"
    sees_originals: ClassVar[bool] = False
    pages_itself: ClassVar[bool] = True
    test: str | None = None
    """The command for the project's tests. It is run first, and the model is told what fails."""
    input: str | None = None
    """The input that holds that command, in place of `test`."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages. By default, the project's own."""
    limits: Limits = Field(default_factory=Limits)
    """The limits for each command. One that is not set is as for a `command` check in a
    workspace."""

    @model_validator(mode="after")
    def _require_one_command(self) -> Self:
        if self.test and self.input:
            raise SetupError("The workspace tool takes `test` or `input`. Leave one out.")
        return self

    async def prepare(self, resources: RunResources) -> None:
        if resources.has_workspace is False:
            raise SetupError(_NO_WORKSPACE)
        if resources.isolation == "monty":
            raise SetupError("Monty has no shell. Start Docker or Podman, or set `sandbox: none`.")

    async def actions(self, work: Work) -> Sequence[Action]:
        tree = Tree(require_copy(work))
        snapshot = work.context.brief.workspace
        may_change_tests = snapshot is not None and snapshot.tests_may_change
        watch = None if may_change_tests else ProtectionWatch(tree.copy, self._test_line(work))
        files = FileActions(tree, watch)
        shell = Shell(tree.copy, self._command(""), work.context.resources, watch)
        readers = (files.ls, files.grep, files.read)
        writers = (files.edit, files.write, shell.shell)
        # After a crash the copy is as the last recorded use left it, so a repeat does no harm.
        return [
            *(Action(each, idempotent=True, reads_only=True) for each in readers),
            *(Action(each, idempotent=True, exclusive=True) for each in writers),
        ]

    async def opening(self, work: Work) -> Sequence[str | Action]:
        overview = await run_in_thread(describe_repository, require_copy(work).repository)
        if not self._test_line(work):
            return [overview]
        first_run = Action(self._run_tests, name=FIRST_TEST_RUN, idempotent=True, reads_only=True)
        if self.input:  # the prompt shows an input under its bare name
            return [overview, first_run, f"The input `{self.input}` is the command for the tests."]
        return [overview, first_run]

    async def _run_tests(self, work: Work) -> str:
        line = self._test_line(work)
        repository = require_copy(work).repository
        result = await run_baseline(repository, self._command(line), work.context.resources)
        if result.setup_fault:
            raise SetupError(result.setup_fault)
        return f"Before any change, `{line}` was run. {result.summary(_MAX_FAILURE_CHARACTERS)}"

    def _test_line(self, work: Work) -> str:
        return (work.inputs.get(self.input, "") if self.input else self.test or "").strip()

    def _command(self, line: str) -> ProjectCommand:
        return ProjectCommand(line, self.interpreter, self.limits)


def require_copy(work: Work) -> WorkingCopy:
    """Return the work's copy of the workspace, or raise a SetupError if its room has none."""
    if work.context.copy is None:
        raise SetupError(_NO_WORKSPACE)
    return work.context.copy
