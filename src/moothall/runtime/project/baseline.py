"""Run a command once on a repository's starting tree, for all who need to know how that ends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from moothall.runtime.project.result import CommandResult
from moothall.runtime.project.run import ProjectCommand, Scrutiny, run_in_copy
from moothall.runtime.resources import RunResources
from moothall.threads import run_in_thread
from moothall.workspace.protection import Protection
from moothall.workspace.working_copy import Lender, WorkingCopy


async def run_baseline(
    repository: Lender, command: ProjectCommand, resources: RunResources
) -> CommandResult:
    """Return the command's result on the starting tree. Only the first caller waits for a run."""
    key = ("baseline", command.run, command.interpreter, command.all_limits, command.given)
    async with repository.cache.setdefault(("turn", key), asyncio.Lock()):
        if key in repository.cache:
            kept: CommandResult = repository.cache[key]
            return kept
        watched = await run_in_thread(lambda: Protection(repository, command.line).files)
        async with spare_copy(repository) as copy:
            result = await run_in_copy(copy, command, resources, scrutiny=Scrutiny(watched))
        if not result.setup_fault:  # the user may mend that while this process lives
            repository.cache[key] = result
        return result


@asynccontextmanager
async def spare_copy(repository: Lender) -> AsyncIterator[WorkingCopy]:
    """Lend a copy of the starting tree, without blocking the loop."""
    copy = await run_in_thread(repository.take_copy)
    yield copy
    repository.give_back(copy)
