"""Find rooms by words in their ids, teams, askers and goals.

The database cannot index goals, which may be encrypted, and an index on disk would outlive their
erasure. So a process remembers which words stand in each block of rooms that it has searched, and
reads a block again only if all the wanted words are there.
"""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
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


@dataclass
class _Block:
    """The rooms whose numbers are above `after`, and up to `last`. Numbers have gaps."""

    after: int
    last: int
    vocabulary: _Vocabulary | None = None


class RoomSearch:
    """Searches the table `rooms`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._full_blocks: list[_Block] = []
        self._cutting = asyncio.Lock()

    async def matches(self, query: str, conditions: Mapping[str, object]) -> AsyncGenerator[str]:
        """Yield the rooms that meet the conditions and have each word in them, newest first."""
        parts = query.casefold().split()
        newest = await self._cut_blocks()
        for block in [newest, *reversed(self._full_blocks)]:
            if block is newest or await self._may_match(block, parts):
                for room, text in await self._read(block, conditions):
                    if all(part in text or part in room for part in parts):
                        yield room

    async def forget(self, room: str) -> None:
        """Drop the words of a room that has been erased."""
        for [number] in await self._engine.query("SELECT number FROM rooms WHERE room = ?", room):
            for block in self._full_blocks:
                if block.after < number <= block.last:
                    block.vocabulary = None

    async def _cut_blocks(self) -> _Block:
        """Note the blocks that have filled up, and return the rest of the rooms."""
        sql = """SELECT number FROM rooms WHERE number > ? AND number <= ?
            ORDER BY number LIMIT 1 OFFSET ?"""
        async with self._cutting:
            after = self._full_blocks[-1].last if self._full_blocks else 0
            settled = await self._engine.settled_number("rooms", after)
            while rows := await self._engine.query(sql, after, settled, _ROOMS_PER_BLOCK - 1):
                [[last]] = rows
                self._full_blocks.append(_Block(after, last))
                after = last
            return _Block(after, settled)

    async def _may_match(self, block: _Block, parts: Sequence[str]) -> bool:
        if block.vocabulary is None:
            rooms = await self._read(block, {})
            words = {word for _, text in rooms for word in text.split()}
            block.vocabulary = _Vocabulary(" ".join(words), " ".join(room for room, _ in rooms))
        return all(map(block.vocabulary.has, parts))

    async def _read(self, block: _Block, conditions: Mapping[str, object]) -> list[tuple[str, str]]:
        """Return the id and the searchable text of the block's rooms, newest first."""
        in_block = {"number > ?": block.after, "number <= ?": block.last}
        sql, values = where_clause({**conditions, **in_block})
        goal = "SELECT goal FROM goals WHERE goals.room = rooms.room"
        sql = f"SELECT room, team, asker, ({goal}) FROM rooms WHERE {sql} ORDER BY number DESC"
        rooms = []
        for room, team, asker, stored in await self._engine.query(sql, *values):
            goal = (await decrypt(self._engine, stored)).decode() if stored else ""
            rooms.append((room, f"{team.decode()} {asker} {goal}".casefold()))
        await asyncio.sleep(0)  # SQLite answers without giving running rooms a turn
        return rooms
