"""Run a command on a change, or on a part of it, each time in a clean copy."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self

from moothall.checks.command.repository.change import ChangedFile, read_changed_files
from moothall.runtime.project.baseline import run_baseline
from moothall.runtime.project.environment import find_environment
from moothall.runtime.project.result import CommandResult
from moothall.runtime.project.run import ProjectCommand, Scrutiny, run_in_copy
from moothall.runtime.resources import RunResources
from moothall.sandbox import exit_guard
from moothall.sandbox.recorder.session import function_of
from moothall.threads import run_in_thread
from moothall.workspace.protection import Protection, Review
from moothall.workspace.working_copy import WorkingCopy


@dataclass(frozen=True, kw_only=True)
class Runs:
    """A change, with all that it takes to run a command on it."""

    copy: WorkingCopy
    command: ProjectCommand
    resources: RunResources
    stdin: bytes
    baseline: CommandResult
    protection: Protection
    patch: bytes
    review: Review
    files: Mapping[str, ChangedFile]
    """The change's code."""

    @classmethod
    async def prepare(
        cls, copy: WorkingCopy, command: ProjectCommand, resources: RunResources, stdin: bytes
    ) -> Self:
        """Take the copy's change, and run the baseline if nobody has."""
        repository = copy.repository
        baseline = await run_baseline(repository, command, resources)
        project = resources.project
        environment = await find_environment(command.interpreter, project, resources.isolation)
        key = ("protection", command.line, environment.executable)
        if key not in repository.cache:
            known = baseline.tests.files_with_tests()
            repository.cache[key] = await run_in_thread(
                lambda: Protection(repository, command.line, known, environment.modules())
            )
        protection = repository.cache[key]
        review = await run_in_thread(protection.review, copy)
        return cls(
            copy=copy,
            command=command,
            resources=resources,
            stdin=stdin,
            baseline=baseline,
            protection=protection,
            patch=await run_in_thread(copy.diff),
            review=review,
            files=await run_in_thread(read_changed_files, copy, review.code),
        )

    async def with_change(
        self, without: Collection[str] = (), only_files: Collection[str] = ()
    ) -> CommandResult:
        """Run the command under watch, on the change less its changes to some files."""
        scrutiny = Scrutiny(
            watched=await run_in_thread(lambda: self.protection.files),
            changed=[path for path in self.files if path.endswith(".py")],
            traced={function_of(test) for test in self.baseline.tests.failing},
            only_files=only_files,
        )
        return await self._run(self.patch, without, scrutiny)

    async def repeat_with_change(
        self, functions: Collection[str], without: Collection[str]
    ) -> CommandResult:
        return await self._run(self.patch, without, Scrutiny(only_functions=functions))

    async def repeat_before_change(self, functions: Collection[str]) -> CommandResult:
        return await self._run(b"", (), Scrutiny(only_functions=functions))

    async def _run(
        self, patch: bytes, without: Collection[str], scrutiny: Scrutiny
    ) -> CommandResult:
        await run_in_thread(self.copy.reset, patch)
        if without:
            await run_in_thread(self.copy.restore, without)
        scrutiny = replace(scrutiny, python_path=self._exit_guard())
        return await run_in_copy(
            self.copy, self.command, self.resources, stdin=self.stdin, scrutiny=scrutiny
        )

    def _exit_guard(self) -> dict[str, bytes]:
        """Return the guard's files if the user's tests are a Python script with no runner."""
        scripts = (*self.protection.scripts, *(path.name for path in self.command.given))
        has_script = any(name.endswith(".py") for name in scripts)
        is_script = has_script or re.search(r"python[\d.]* -c ", self.command.line)
        if not is_script or self.baseline.tests.runs_opened:
            return {}
        return exit_guard.files_for(list(self.files), outermost_only=True)
