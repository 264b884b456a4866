"""The `state` and `ask` tools, through which a model reaches its room's shared state and asker."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

from pydantic import Field

from moothall.protocol.work.tool_uses import StepKey
from moothall.runtime.shared_state import SharedState
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool

Scope = Literal["room", "team"]
States = Mapping[str, SharedState]
"""By scope."""


class State(Tool):
    """Read and write the shared state of the room and of its team."""

    key: ClassVar[str] = "state"
    sees_originals: ClassVar[bool] = False
    shared: bool = Field(default=False, kw_only=False)
    """What the model stores for the team is read out to every asker, and not only to this one."""

    async def actions(self, work: Work) -> Sequence[Action]:
        team_state = work.context.shared_state("team", private=not self.shared)
        states = {"room": work.state, "team": team_state}
        return [
            Action(partial(get_state, states=states), idempotent=True, reads_only=True),
            Action(partial(set_state, states=states), idempotent=True, exclusive=True),
            Action(partial(compare_and_set, states=states), idempotent=False, exclusive=True),
        ]


class Ask(Tool):
    """Put a question to the asker."""

    key: ClassVar[str] = "ask"
    sees_originals: ClassVar[bool] = False

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(ask_the_asker, idempotent=True, exclusive=True, reads_only=True)]


async def get_state(key: StepKey, scope: Scope = "room", *, states: States) -> object:
    """Read a key of the shared state. The team's state outlives this room."""
    return {key: await states[scope].get(key)}


async def set_state(key: StepKey, value: Any, scope: Scope = "room", *, states: States) -> object:
    """Set a key of the shared state to any JSON value."""
    return await states[scope].set(key, value)


async def compare_and_set(
    key: StepKey, expected: Any, value: Any, scope: Scope = "room", *, states: States
) -> object:
    """Set a key only if it still holds the expected value, or null for none. False if not."""
    return await states[scope].compare_and_set(key, expected, value)


async def ask_the_asker(work: Work, question: str) -> str:
    """Ask the person who set the goal something that you cannot go on without."""
    return work.ask(question)
