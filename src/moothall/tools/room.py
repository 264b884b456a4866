"""Tools for the room itself: its shared state, and its asker."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field

from moothall.protocol.work.tool_uses import StepKey
from moothall.runtime import shared_state
from moothall.runtime.work import Work
from moothall.tools.core.tool import Action, Tool

Scope = Literal["room", "team"]
Stores = Mapping[str, shared_state.SharedState]


class State(Tool):
    """The shared state of the room and of its team."""

    key: ClassVar[str] = "state"
    sees_originals: ClassVar[bool] = False
    shared: bool = Field(default=False, kw_only=False)
    """What the model stores for the team is read out to every asker, and not only to this one."""

    async def actions(self, work: Work) -> Sequence[Action]:
        team = shared_state.SharedState(
            work.context.client.hub, work.context.lease, "team", private=not self.shared
        )
        stores = {"room": work.state, "team": team}
        return [
            Action(partial(function, stores=stores), idempotent=function is not compare_and_set)
            for function in (get_state, set_state, compare_and_set)
        ]


class Ask(Tool):
    """A question to the asker."""

    key: ClassVar[str] = "ask"
    sees_originals: ClassVar[bool] = False

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(ask_the_asker, idempotent=True)]


async def get_state(key: StepKey, scope: Scope = "room", *, stores: Stores) -> object:
    """Read a key of the shared state. The team's state outlives this room."""
    return {key: await stores[scope].get(key)}


async def set_state(key: StepKey, value: Any, scope: Scope = "room", *, stores: Stores) -> object:
    """Set a key of the shared state to any JSON value."""
    return await stores[scope].set(key, value)


async def compare_and_set(
    key: StepKey, expected: Any, value: Any, scope: Scope = "room", *, stores: Stores
) -> object:
    """Set a key only if it still holds the expected value, or null for none. False if not."""
    return await stores[scope].compare_and_set(key, expected, value)


async def ask_the_asker(work: Work, question: str) -> str:
    """Ask the person who set the goal something that you cannot go on without."""
    return work.ask(question)
