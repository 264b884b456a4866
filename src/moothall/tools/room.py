"""Tools for the room itself: its shared state, and its asker."""

from typing import Any, Literal

from moothall.client.state import State
from moothall.client.work import Work
from moothall.protocol.link import Key

Scope = Literal["room", "team"]


async def get_state(work: Work, key: Key, scope: Scope = "room") -> object:
    """Read a key of the shared state. The team's state outlives this room."""
    return await _state(work, scope).get(key)


async def set_state(work: Work, key: Key, value: Any, scope: Scope = "room") -> object:
    """Set a key of the shared state to any JSON value."""
    return await _state(work, scope).set(key, value)


async def compare_and_set(
    work: Work, key: Key, expected: Any, value: Any, scope: Scope = "room"
) -> object:
    """Set a key only if it still holds the expected value, or null for none. False if not."""
    return await _state(work, scope).compare_and_set(key, expected, value)


async def ask_the_asker(work: Work, question: str) -> object:
    """Ask the person who set the goal something that you cannot go on without."""
    return work.ask(question)


def _state(work: Work, scope: Scope) -> State:
    return work.state if scope == "room" else work.team_state
