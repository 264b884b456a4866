"""What discovery keeps: the tasks that agents got past the gate, and embeddings of texts."""

from collections.abc import Iterable, Mapping

from moothall.protocol.values import sha256
from moothall.store.engine import Engine, Step, unsealed
from moothall.store.indexes import agents_since

_KEEP = Step.insert("vectors", "digest text, model text, vector bytea", "DO NOTHING")


class Experiences:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def learners_since(self, cursor: int | None) -> tuple[int, list[str]]:
        return await agents_since(self._engine, "experience", cursor)

    async def tasks_of(self, agent: str, limit: int) -> list[str]:
        where = "agent = ? AND task IS NOT NULL ORDER BY number DESC LIMIT ?"
        rows = await self._engine.query(f"SELECT task FROM experience WHERE {where}", agent, limit)
        tasks = [(await unsealed(self._engine, task)).decode() for [task] in rows]
        return list(dict.fromkeys(tasks))

    async def vectors(self, model: str, texts: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT vector FROM vectors WHERE digest = ? AND model = ?"
        return {
            text: await unsealed(self._engine, vector)
            for text in texts
            for [vector] in await self._engine.query(sql, _key(text), model)
        }

    async def keep_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(_key(text), model, self._engine.cipher.seal(v)) for text, v in vectors.items()]
        await self._engine.insert(_KEEP, rows)


def _key(text: str) -> str:
    return sha256(text.encode())
