"""What discovery keeps: the tasks that agents got past the gate, and embeddings of texts."""

from collections.abc import Iterable, Mapping

from moothall.protocol.values import sha256
from moothall.store.database import Database


class Experiences:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def learners_since(self, cursor: int) -> tuple[int, list[str]]:
        """The next cursor, and the agents that have gained experience since this one."""
        sql = (
            "SELECT agent, max(number) FROM experience NOT INDEXED WHERE number > ? GROUP BY agent"
        )
        latest = dict(self._database.query(sql, cursor))
        return max(latest.values(), default=cursor), list(latest)

    async def tasks_of(self, agent: str, limit: int) -> list[str]:
        sql = "SELECT task FROM experience WHERE agent = ? ORDER BY number DESC LIMIT ?"
        rows = self._database.query(sql, agent, limit)
        return list(dict.fromkeys(self._database.open(task) for [task] in rows))

    async def vectors(self, model: str, texts: Iterable[str]) -> dict[str, bytes]:
        db, sql = self._database, "SELECT vector FROM vectors WHERE digest = ? AND model = ?"
        return {t: db.open(row[0]) for t in texts for row in db.query(sql, _key(t), model)}

    async def keep_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(_key(text), model, self._database.seal(v)) for text, v in vectors.items()]
        sql = "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)"
        await self._database.write(lambda db: db.executemany(sql, rows).rowcount)


def _key(text: str) -> str:
    return sha256(text.encode())
