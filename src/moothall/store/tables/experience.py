"""Store what the search for agents learns from: the tasks that each has passed, and embeddings."""

from collections.abc import Iterable, Mapping

from moothall.protocol.values import sha256
from moothall.store.engine import Engine, Statement, decrypt

_INSERT_VECTOR = Statement.insert("vectors", "digest text, model text, vector bytea", "DO NOTHING")


class ExperienceStore:
    """Reads the table `experience`, and caches embeddings in `vectors`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def changed_since(self, cursor: int | None) -> tuple[int, list[tuple[str, str]]]:
        """Return the next cursor, and each agent and asker that have a new task since this one."""
        newest = await self._engine.settled_number("experience", cursor or 0)
        if cursor is None or newest <= cursor:
            return newest, []
        # The empty strings keep SQLite from reading a whole index.
        sql = """SELECT DISTINCT agent || '', asker || '' FROM experience
            WHERE number > ? AND number <= ?"""
        rows = await self._engine.query(sql, cursor, newest)
        return newest, [(agent, asker) for agent, asker in rows]

    async def askers_of(self, agent: str) -> list[str]:
        """Return the askers for whom the agent has passed a task."""
        sql = "SELECT DISTINCT asker FROM experience WHERE agent = ?"
        return [asker for [asker] in await self._engine.query(sql, agent)]

    async def tasks_of(self, agent: str, asker: str, limit: int) -> list[str]:
        """Return the latest tasks that the agent has passed for this asker, without repeats."""
        sql = """SELECT task FROM experience
            WHERE agent = ? AND asker = ? AND task IS NOT NULL ORDER BY number DESC LIMIT ?"""
        rows = await self._engine.query(sql, agent, asker, limit)
        tasks = [(await decrypt(self._engine, task)).decode() for [task] in rows]
        return list(dict.fromkeys(tasks))

    async def vectors(self, model: str, texts: Iterable[str]) -> dict[str, bytes]:
        """Return the stored embeddings of those of these texts that have one."""
        sql = "SELECT vector FROM vectors WHERE digest = ? AND model = ?"
        return {
            text: await decrypt(self._engine, vector)
            for text in texts
            for [vector] in await self._engine.query(sql, _digest(text), model)
        }

    async def save_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        encrypt = self._engine.cipher.encrypt
        rows = [(_digest(text), model, encrypt(vector)) for text, vector in vectors.items()]
        await self._engine.execute(_INSERT_VECTOR, rows)


def _digest(text: str) -> str:
    return sha256(text.encode())
