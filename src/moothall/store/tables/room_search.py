"""Find rooms by words in their ids, teams, askers and goals.

The database cannot index goals, which may be encrypted, and an index on disk would outlive their
erasure. So a process remembers which words stand in each block of rooms that it has searched, and
reads a block again only if all the wanted words are there.
"""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import NamedTuple

from moothall.store.engine import Engine, decrypt, where_clause

_ROOMS_PER_BLOCK = 1000
_ID_CHARACTERS = frozenset("0123456789abcdef")


class _Vocabulary(NamedTuple):
    """The distinct words of some rooms, joined by spaces. Most words cannot be part of an id."""

    words: str
    ids: str

    def has(self, part: str) -> bool:
        return part in self.words or (_ID_CHARACTERS.issuperset(part) and part in self.ids)


class RoomSearch:
    """Searches the table `rooms`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._vocabularies: dict[int, _Vocabulary] = {}
        """By block, for those that are full."""

    async def matches(self, query: str, conditions: Mapping[str, object]) -> AsyncGenerator[str]:
        """Yield the rooms that meet the conditions and have each word in them, newest first."""
        parts = query.casefold().split()
        last_block = await self._engine.settled_number("rooms") // _ROOMS_PER_BLOCK
        for block in range(last_block, -1, -1):
            if block == last_block or await self._may_match(block, parts):
                for room, text in await self._read(block, conditions):
                    if all(part in text or part in room for part in parts):
                        yield room

    async def forget(self, room: str) -> None:
        """Drop the words of a room that has been erased."""
        for [number] in await self._engine.query("SELECT number FROM rooms WHERE room = ?", room):
            self._vocabularies.pop(number // _ROOMS_PER_BLOCK, None)

    async def _may_match(self, block: int, parts: Sequence[str]) -> bool:
        if block not in self._vocabularies:
            rooms = await self._read(block, {})
            words = {word for _, text in rooms for word in text.split()}
            ids = " ".join(room for room, _ in rooms)
            self._vocabularies[block] = _Vocabulary(" ".join(words), ids)
        return all(map(self._vocabularies[block].has, parts))

    async def _read(self, block: int, conditions: Mapping[str, object]) -> list[tuple[str, str]]:
        """Return the id and the searchable text of the block's rooms, newest first."""
        first = block * _ROOMS_PER_BLOCK
        in_block = {"number >= ?": first, "number < ?": first + _ROOMS_PER_BLOCK}
        sql, values = where_clause({**conditions, **in_block})
        goal = "SELECT goal FROM goals WHERE goals.room = rooms.room"
        sql = f"SELECT room, team, asker, ({goal}) FROM rooms WHERE {sql} ORDER BY number DESC"
        rooms = []
        for room, team, asker, stored in await self._engine.query(sql, *values):
            goal = (await decrypt(self._engine, stored)).decode() if stored else ""
            rooms.append((room, f"{team.decode()} {asker} {goal}".casefold()))
        await asyncio.sleep(0)  # SQLite answers without giving running rooms a turn
        return rooms
