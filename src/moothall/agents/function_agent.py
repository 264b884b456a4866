"""Run a user's function as an agent: `FunctionAgent`, and the `@agent` decorator that makes one."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, overload

from moothall.agents.orphaned_calls import OrphanedCalls
from moothall.config.source_digest import source_digest
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.values import as_list
from moothall.runtime.moves.bids import Bidder
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.threads import call_user_function

AgentFunction = Callable[[Work], Any]


class FunctionAgent:
    """A sync or async function of a Work, with a card. It can still be called as the function."""

    sees_originals = True
    """Under `redact`, it validates a draft with the originals put back."""

    def __init__(
        self,
        function: AgentFunction,
        name: str = "",
        description: str = "",
        skills: Sequence[str] = (),
        examples: Sequence[str] = (),
        bids: Bidder | None = None,
    ) -> None:
        self.function = function
        self.bids = bids
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.card = Card(
            handle=handle_for(self.name),
            name=self.name,
            description=description or inspect.cleandoc(function.__doc__ or ""),
            skills=as_list(skills),
            examples=as_list(examples),
        )
        self._orphaned_calls = OrphanedCalls()

    def __call__(self, work: Work) -> Any:
        return self.function(work)

    def fingerprint(self) -> object:
        return source_digest(self.function)

    async def prepare(self, resources: RunResources) -> None:
        pass

    async def perform(self, work: Work) -> object:
        if inspect.iscoroutinefunction(self.function):
            return await call_user_function(self.function, work)
        return await self._orphaned_calls.call(self.function, work)


@overload
def agent(function: AgentFunction, /) -> FunctionAgent: ...
@overload
def agent(
    *,
    name: str = "",
    description: str = "",
    skills: Sequence[str] = (),
    examples: Sequence[str] = (),
    bids: Bidder | None = None,
) -> Callable[[AgentFunction], FunctionAgent]: ...
def agent(
    function: AgentFunction | None = None,
    /,
    *,
    name: str = "",
    description: str = "",
    skills: Sequence[str] = (),
    examples: Sequence[str] = (),
    bids: Bidder | None = None,
) -> FunctionAgent | Callable[[AgentFunction], FunctionAgent]:
    """Make an agent of a sync or async function that takes a Work.

    Its name and description default to the function's name and docstring. `bids` takes the Work of
    an invitation or an announced task, and returns a confidence from 0, a no, to 1, a claim.
    """

    def decorate(function: AgentFunction) -> FunctionAgent:
        return FunctionAgent(function, name, description, skills, examples, bids)

    return decorate(function) if function else decorate
