"""What is kept beside the logs so as to be found quickly: rooms, spending, marks and experience."""

import sqlite3

from moothall.protocol.link import ListRooms
from moothall.protocol.results import Indexed, Summary
from moothall.protocol.trust import Mark
from moothall.protocol.values import sha256
from moothall.store.database import Database

DAY = 86_400_000
_RECENT_MARKS = 2000


class Indexes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, db: sqlite3.Connection, room: str, time: int, indexed: Indexed) -> None:
        seal = self._database.seal
        if summary := indexed.summary:
            plain = summary.model_copy(update={"goal": ""}).model_dump_json()
            db.execute(
                "INSERT INTO rooms (room, asker, status, summary, goal) "
                "VALUES (?1, ?2, ?3, ?4, ?5) "
                "ON CONFLICT (room) DO UPDATE SET status = ?3, summary = ?4, goal = ?5",
                (room, summary.asker, summary.status, plain, seal(summary.goal)),
            )
        for agent, task in indexed.experience:
            db.execute("INSERT INTO experience VALUES (NULL, ?, ?, ?)", (agent, room, seal(task)))
        for mark in indexed.marks:
            db.execute("INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?)", mark)
        if indexed.spent:
            asker, usage = indexed.spent
            db.execute(
                "INSERT INTO spending VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT DO UPDATE SET tokens = tokens + ?3, usd = usd + ?4",
                (asker, time // DAY, usage.tokens, usage.usd),
            )

    def forget(self, db: sqlite3.Connection, room: str) -> None:
        """The rows stay, empty, so that their numbers are never used again."""
        own = "room = ? AND agent != ''"
        for [task] in db.execute(f"SELECT task FROM experience WHERE {own}", (room,)).fetchall():
            digest = sha256(self._database.open(task).encode())
            db.execute("DELETE FROM vectors WHERE digest = ?", (digest,))
        db.execute(f"UPDATE experience SET agent = '', task = '' WHERE {own}", (room,))

    async def rooms(self, wanted: ListRooms, asker: str | None) -> list[Summary]:
        """Newest first."""
        conditions = {
            "asker = ?1": asker,
            "number < (SELECT number FROM rooms WHERE room = ?2)": wanted.before,
            "json_extract(summary, '$.thread') BETWEEN ?3 AND ?3 || char(1114111)": wanted.thread,
            "status = ?4": wanted.status,
        }
        where = " AND ".join(condition for condition, value in conditions.items() if value)
        rows = self._database.query(
            f"SELECT summary, goal FROM rooms WHERE {where or 1} ORDER BY number DESC LIMIT ?5",
            *conditions.values(),
            wanted.limit,
        )
        return [
            Summary.model_validate_json(plain).model_copy(
                update={"goal": self._database.open(goal)}
            )
            for plain, goal in rows
        ]

    async def running(self, but_for: str = "") -> list[str]:
        return self._rooms("status = 'running' AND asker != ?", but_for)

    async def paused(self) -> list[str]:
        return self._rooms("status = 'waiting' AND json_extract(summary, '$.awaits') = 'resume'")

    async def overdue(self, now: int) -> list[str]:
        """The rooms that have waited too long for a reply."""
        return self._rooms("status = 'waiting' AND json_extract(summary, '$.until') <= ?", now)

    async def ended_before(self, time: int) -> list[str]:
        """Those that have not been erased, and are no child rooms."""
        return self._rooms(
            "status NOT IN ('running', 'waiting') AND json_extract(summary, '$.since') < ? "
            "AND json_extract(summary, '$.parent') IS NULL "
            "AND json_extract(summary, '$.erased') IS NOT 1",
            time,
        )

    async def spent(self, asker: str, now: int) -> dict[str, float]:
        """On that day."""
        sql = "SELECT total(tokens), total(usd) FROM spending WHERE asker = ? AND day = ?"
        [[tokens, usd]] = self._database.query(sql, asker, now // DAY)
        return {"tokens": tokens, "usd": usd}

    async def marked_since(self, cursor: int) -> tuple[int, list[str]]:
        """The next cursor, and the agents that have gained marks since this one."""
        sql = "SELECT agent, max(number) FROM marks NOT INDEXED WHERE number > ? GROUP BY agent"
        latest = dict(self._database.query(sql, cursor))
        return max(latest.values(), default=cursor), list(latest)

    async def marks_of(self, agent: str) -> list[Mark]:
        columns = ", ".join(Mark._fields)
        sql = f"SELECT {columns} FROM marks WHERE agent = ? ORDER BY number DESC LIMIT ?"
        return [Mark(*row) for row in self._database.query(sql, agent, _RECENT_MARKS)]

    def _rooms(self, where: str, *values: object) -> list[str]:
        rows = self._database.query(f"SELECT room FROM rooms WHERE {where}", *values)
        return [room for [room] in rows]
