"""What discovery keeps: the tasks that agents got past the gate, and embeddings of texts."""

from collections.abc import Iterable, Mapping

from moothall.protocol.values import sha256
from moothall.store.engine import Engine, Statement, unseal
from moothall.store.tables.indexes import newest_row_number

_KEEP = Statement.insert("vectors", "digest text, model text, vector bytea", "DO NOTHING")


class ExperienceStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def changed_since(self, cursor: int | None) -> tuple[int, list[tuple[str, str]]]:
        """The next cursor, and each agent and asker with a task since this one, if there is one."""
        newest = await newest_row_number(self._engine, "experience")
        if cursor is None or newest <= cursor:
            return newest, []
        # The empty strings keep SQLite from reading a whole index.
        sql = """SELECT DISTINCT agent || '', asker || '' FROM experience
            WHERE number > ? AND number <= ?"""
        rows = await self._engine.query(sql, cursor, newest)
        return newest, [(agent, asker) for agent, asker in rows]

    async def askers_of(self, agent: str) -> list[str]:
        sql = "SELECT DISTINCT asker FROM experience WHERE agent = ?"
        return [asker for [asker] in await self._engine.query(sql, agent)]

    async def tasks_of(self, agent: str, asker: str, limit: int) -> list[str]:
        sql = """SELECT task FROM experience
            WHERE agent = ? AND asker = ? AND task IS NOT NULL ORDER BY number DESC LIMIT ?"""
        rows = await self._engine.query(sql, agent, asker, limit)
        tasks = [(await unseal(self._engine, task)).decode() for [task] in rows]
        return list(dict.fromkeys(tasks))

    async def vectors(self, model: str, texts: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT vector FROM vectors WHERE digest = ? AND model = ?"
        return {
            text: await unseal(self._engine, vector)
            for text in texts
            for [vector] in await self._engine.query(sql, _key(text), model)
        }

    async def save_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(_key(text), model, self._engine.cipher.seal(v)) for text, v in vectors.items()]
        await self._engine.execute(_KEEP, rows)


def _key(text: str) -> str:
    return sha256(text.encode())
