"""What is kept beside the logs so as to be found quickly: rooms, spending, marks and experience."""

import asyncio
import sqlite3
from collections.abc import Sequence

from moothall.protocol.link import ListRooms
from moothall.protocol.results import Indexed, Summary, Total
from moothall.protocol.trust import Mark
from moothall.protocol.values import sha256
from moothall.store.database import Database

DAY = 86_400_000
_RECENT_MARKS = 2000
_SEARCHED_AT_ONCE = 500
_THREAD = "json_extract(summary, '$.thread')"
_TOTALS = f"""SELECT json_extract(summary, '$.opened') / {DAY} * {DAY},
        json_extract(summary, '$.team'),
        count(*), sum(status NOT IN ('running', 'waiting', 'cancelled')), sum(status = 'delivered'),
        sum(json_extract(summary, '$.usage.input_tokens')
            + json_extract(summary, '$.usage.output_tokens')),
        total(json_extract(summary, '$.usage.usd'))
    FROM rooms WHERE json_extract(summary, '$.opened') >= ? AND asker = coalesce(?, asker)
        AND json_extract(summary, '$.parent') IS NULL
    GROUP BY 1, 2 ORDER BY 1, 2"""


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
        """Newest first. Goals may be encrypted, so words are looked for here and not by SQL."""
        words, before, found = wanted.query.casefold().split(), wanted.before, list[Summary]()
        size = _SEARCHED_AT_ONCE if words or wanted.agent else wanted.limit
        while True:
            conditions = {
                "asker = ?1": asker,
                "number < (SELECT number FROM rooms WHERE room = ?2)": before,
                f"{_THREAD} BETWEEN ?3 AND ?3 || char(1114111)": wanted.thread,
                "status = ?4": wanted.status,
            }
            where = " AND ".join(condition for condition, value in conditions.items() if value)
            page = self._summaries(
                f"{where or 1} ORDER BY number DESC LIMIT ?5", *conditions.values(), size
            )
            found += [summary for summary in page if _matches(summary, words, wanted.agent)]
            if len(found) >= wanted.limit or len(page) < size:
                return found[: wanted.limit]
            before = page[-1].room
            await asyncio.sleep(0)

    async def asker_of(self, room: str) -> str | None:
        rows = self._database.query("SELECT asker FROM rooms WHERE room = ?", room)
        return str(rows[0][0]) if rows else None

    async def with_questions(self, asker: str | None) -> list[Summary]:
        """Oldest first."""
        return self._summaries(
            "status IN ('running', 'waiting') AND asker = coalesce(?, asker) "
            "AND json_extract(summary, '$.awaits') IN ('reply', 'approval') ORDER BY number",
            asker,
        )

    async def totals(self, days: int, now: int, asker: str | None) -> list[Total]:
        rows = self._database.query(_TOTALS, (now // DAY - days + 1) * DAY, asker)
        return [Total(**dict(zip(Total.model_fields, row, strict=True))) for row in rows]

    async def running(self, but_for: str = "") -> list[str]:
        return self._rooms("status = 'running' AND asker != ?", but_for)

    async def unpaused(self) -> list[str]:
        """Those that run, or wait for anything but to be resumed."""
        awaits = "json_extract(summary, '$.awaits')"
        return self._rooms(f"status IN ('running', 'waiting') AND {awaits} IS NOT 'resume'")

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
        """Its owner's rooms are counted apart, so that they cannot push the others out."""
        columns = ", ".join(Mark._fields)
        where = "agent = ? AND own = ? ORDER BY number DESC LIMIT ?"
        sql = f"SELECT {columns} FROM marks WHERE {where}"
        rows = (self._database.query(sql, agent, own, _RECENT_MARKS) for own in (False, True))
        return [Mark(*row) for each in rows for row in each]

    def _rooms(self, where: str, *values: object) -> list[str]:
        rows = self._database.query(f"SELECT room FROM rooms WHERE {where}", *values)
        return [room for [room] in rows]

    def _summaries(self, where: str, *values: object) -> list[Summary]:
        rows = self._database.query(f"SELECT summary, goal FROM rooms WHERE {where}", *values)
        opened = ((plain, {"goal": self._database.open(goal)}) for plain, goal in rows)
        return [Summary.model_validate_json(row).model_copy(update=goal) for row, goal in opened]


def _matches(room: Summary, words: Sequence[str], agent: str | None) -> bool:
    text = f"{room.room} {room.team} {room.asker} {room.goal}".casefold()
    return all(word in text for word in words) and (not agent or agent in room.agents.values())
