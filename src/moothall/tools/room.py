"""Tools for the room itself: its shared state, and its asker."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from moothall.client import state
from moothall.client.work import Work
from moothall.protocol.uses import Key
from moothall.reading.entries import options
from moothall.tools.tool import Action, Tool

Scope = Literal["room", "team"]


@options
class State(Tool):
    """The shared state of the room and of its team."""

    key: ClassVar[str] = "state"
    sees_originals: ClassVar[bool] = False

    async def actions(self, work: Work) -> Sequence[Action]:
        plain = [Action(function, idempotent=True) for function in (get_state, set_state)]
        return [*plain, Action(compare_and_set, idempotent=False)]


@options
class Ask(Tool):
    """A question to the asker."""

    key: ClassVar[str] = "ask"
    sees_originals: ClassVar[bool] = False

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(ask_the_asker, idempotent=True)]


async def get_state(work: Work, key: Key, scope: Scope = "room") -> object:
    """Read a key of the shared state. The team's state outlives this room."""
    return {key: await _state(work, scope).get(key)}


async def set_state(work: Work, key: Key, value: Any, scope: Scope = "room") -> object:
    """Set a key of the shared state to any JSON value."""
    return await _state(work, scope).set(key, value)


async def compare_and_set(
    work: Work, key: Key, expected: Any, value: Any, scope: Scope = "room"
) -> object:
    """Set a key only if it still holds the expected value, or null for none. False if not."""
    return await _state(work, scope).compare_and_set(key, expected, value)


async def ask_the_asker(work: Work, question: str) -> str:
    """Ask the person who set the goal something that you cannot go on without."""
    return work.ask(question)


def _state(work: Work, scope: Scope) -> state.State:
    return work.state if scope == "room" else work.team_state
