"""`Runner`: the base class for each way of reaching an external agent."""

from abc import ABC, abstractmethod
from typing import ClassVar

from moothall.adapters.frameworks import Task
from moothall.runtime.work import Work


class Runner(ABC):
    """Hands one task to an external agent, and returns its answer."""

    takes_files: ClassVar[bool] = False
    """Whether it passes on the files that the task's text cannot quote."""
    is_local: ClassVar[bool] = True
    """Whether the agent runs on this machine, and so can reach the working copy."""
    calls_models: ClassVar[bool] = False
    """Whether it reports the agent's model calls through `task.spend`."""

    @abstractmethod
    async def run(self, work: Work, task: Task) -> object:
        """Return text, data, a Completion or a Decline."""

    @abstractmethod
    def fingerprint(self) -> object:
        """Return a value that changes when the agent may have."""
