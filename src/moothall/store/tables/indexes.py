"""What is kept beside the logs so as to be found quickly: rooms, spending, marks and experience."""

import asyncio
from collections.abc import Iterable, Mapping

from moothall.protocol.requests import ListRooms
from moothall.protocol.team.trust import TrustMark
from moothall.protocol.values import sha256
from moothall.protocol.views.results import IndexUpdate, SpendingChange, Summary, Total
from moothall.store.engine import Engine, Rows, Statement, unseal, where_clause

HOUR = 3_600_000
DAY = 24 * HOUR
_SEARCHED_AT_ONCE = 500
_OPEN = "status IN ('running', 'waiting')"

_CHANGING = """status text, awaits text, until bigint, ended bigint, agents text, tokens bigint,
    usd float8, summary text"""
_LIST = Statement.insert(
    "rooms",
    "room text, asker text, team bytea, thread bytea, opened bigint, parent text, "
    f"{_CHANGING}, goal bytea",
    "(room) DO UPDATE SET "
    + ", ".join(
        f"{name} = excluded.{name}" for name in ("thread", *Statement(_CHANGING, "").column_names)
    ),
)
_NAME = Statement.insert("goals", "room text, goal bytea", "DO NOTHING")
_LEARN = Statement.insert(
    "experience", "room text, agent text, asker text, digest text, task bytea"
)
_MARK = Statement.insert(
    "marks", "room text, agent text, what text, kind text, asker text, own bigint, time bigint"
)
_SPEND = Statement.insert(
    "spending",
    "room text, day bigint, asker text, tokens bigint, usd float8",
    "(room, day) DO UPDATE SET "
    "tokens = spending.tokens + excluded.tokens, usd = spending.usd + excluded.usd",
)
ERASE_FROM_INDEXES = (
    "UPDATE goals SET goal = NULL WHERE {erased}",
    "DELETE FROM vectors WHERE digest IN (SELECT digest FROM experience WHERE {erased})",
    # The rows stay, empty, so that their numbers are never used again.
    "UPDATE experience SET digest = '', task = NULL WHERE {erased}",
)
_TOTALS = f"""SELECT opened / {DAY} * {DAY}, team, count(*),
    count(*) FILTER (WHERE status NOT IN ('running', 'waiting', 'cancelled')),
    count(*) FILTER (WHERE status = 'delivered'), sum(tokens), sum(usd)
    FROM rooms WHERE parent IS NULL AND {{}} GROUP BY 1, 2 ORDER BY 1, 2"""


def member_condition(handle: str) -> str:
    """A condition on a room's line: that the member which this SQL names is the agent `?`."""
    return f"replace(agents, {handle} || '=' || ? || ' ', '') != agents"


class Indexes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def rows_for(self, room: str, indexed: IndexUpdate) -> Rows:
        seal, rows = self._engine.cipher.seal, Rows()
        if indexed.summary:
            rows[_LIST] = [(*_line(indexed.summary), b"")]
            if indexed.summary.goal:
                rows[_NAME] = [(room, seal(indexed.summary.goal.encode()))]
        if indexed.experience:
            rows[_LEARN] = [
                (room, agent, asker, sha256(task.encode()), seal(task.encode()))
                for agent, asker, task in indexed.experience
            ]
        if indexed.marks:
            rows[_MARK] = [(room, *mark[:-2], int(mark.own), mark.time) for mark in indexed.marks]
        if indexed.spent:
            rows[_SPEND] = [(room, *line) for line in _by_day(indexed.spent)]
        return rows

    async def list_rooms(self, wanted: ListRooms, asker: str | None) -> list[Summary]:
        """Newest first. Goals may be encrypted, so words are looked for here and not by SQL."""
        words, before, found = wanted.query.casefold().split(), wanted.before, list[Summary]()
        size, thread = _SEARCHED_AT_ONCE if words else wanted.limit, wanted.thread.encode()
        while True:
            conditions = {
                "asker = ?": asker,
                "number < (SELECT number FROM rooms WHERE room = ?)": before or None,
                "thread >= ?": thread or None,
                "thread < ?": thread + b"\xff" if thread else None,
                "status = ?": wanted.status,
                member_condition("''"): wanted.agent,
            }
            page = await self._summaries(conditions, f"DESC LIMIT {size}")
            found += [room for room in page if all(word in _searched(room) for word in words)]
            if len(found) >= wanted.limit or len(page) < size:
                return found[: wanted.limit]
            before = page[-1].room
            await asyncio.sleep(0)

    async def asker_of(self, room: str) -> str | None:
        rows = await self._engine.query("SELECT asker FROM rooms WHERE room = ?", room)
        return str(rows[0][0]) if rows else None

    async def is_open(self, room: str) -> bool:
        return bool(await self._rooms(f"room = ? AND {_OPEN}", room))

    async def with_questions(self, asker: str | None) -> list[Summary]:
        """Oldest first."""
        asking = f"{_OPEN} AND awaits IN ('reply', 'approval')"
        return await self._summaries({asking: True, "asker = ?": asker}, "ASC")

    async def totals(self, days: int, now: int, asker: str | None) -> list[Total]:
        sql, values = where_clause(
            {"opened >= ?": (now // DAY - days + 1) * DAY, "asker = ?": asker}
        )
        rows = await self._engine.query(_TOTALS.format(sql), *values)
        return [Total(**dict(zip(Total.model_fields, row, strict=True))) for row in rows]

    async def running(self, but_for: str) -> list[str]:
        return await self._rooms("status = 'running' AND asker != ?", but_for)

    async def unpaused(self) -> list[str]:
        """Those that run, or wait for anything but to be resumed."""
        return await self._rooms(f"{_OPEN} AND coalesce(awaits, '') != 'resume'")

    async def all_rooms(self) -> list[str]:
        return await self._rooms("true")

    async def paused(self) -> list[str]:
        return await self._rooms("status = 'waiting' AND awaits = 'resume'")

    async def overdue(self, now: int) -> list[str]:
        """The rooms that have waited too long for a reply."""
        return await self._rooms("until <= ?", now)

    async def ended_before(self, time: int) -> list[str]:
        """Those that have not been erased, and are no child rooms. Oldest first."""
        return await self._rooms("ended < ? AND parent IS NULL ORDER BY ended", time)

    async def spent_today(self, asker: str, now: int) -> dict[str, float]:
        """On that day."""
        sql = "SELECT sum(tokens), sum(usd) FROM spending WHERE asker = ? AND day = ?"
        [[tokens, usd]] = await self._engine.query(sql, asker, now // DAY)
        return {"tokens": float(tokens or 0), "usd": round(usd or 0, 10)}

    async def marks_since(self, cursor: int) -> tuple[int, list[tuple[TrustMark, int]]]:
        """The next cursor, and each new mark with how often it was given in one hour."""
        newest = await newest_row_number(self._engine, "marks")
        if newest <= cursor:
            return cursor, []
        alike = "agent, what, kind, asker, own"
        sql = f"""SELECT {alike}, max(time), count(*) FROM marks
            WHERE number > ? AND number <= ? GROUP BY {alike}, time / {HOUR}"""
        rows = await self._engine.query(sql, cursor, newest)
        return newest, [(TrustMark(*row[:-1]), row[-1]) for row in rows]

    async def _rooms(self, condition: str, *values: object) -> list[str]:
        rows = await self._engine.query(f"SELECT room FROM rooms WHERE {condition}", *values)
        return [room for [room] in rows]

    async def _summaries(self, conditions: Mapping[str, object], order: str) -> list[Summary]:
        sql, values = where_clause(conditions)
        goal = "SELECT goal FROM goals WHERE goals.room = rooms.room"
        sql = f"SELECT summary, ({goal}) FROM rooms WHERE {sql} ORDER BY number {order}"
        return [
            Summary.model_validate_json(plain).model_copy(
                update={"goal": (await unseal(self._engine, stored)).decode() if stored else ""}
            )
            for plain, stored in await self._engine.query(sql, *values)
        ]


async def newest_row_number(engine: Engine, table: str) -> int:
    [[newest]] = await engine.query(f"SELECT coalesce(max(number), 0) FROM {table}")
    return int(newest)


def _by_day(spent: Iterable[SpendingChange]) -> list[tuple[int, str, int, float]]:
    """One statement can change a row only once."""
    sums: dict[tuple[int, str], tuple[int, float]] = {}
    for each in spent:
        tokens, usd = sums.get(key := (each.time // DAY, each.asker), (0, 0))
        sums[key] = tokens + each.tokens, usd + each.usd
    return [(*key, *amounts) for key, amounts in sums.items()]


def _line(room: Summary) -> tuple[object, ...]:
    keeps = room.status not in ("running", "waiting") and not room.erased
    agents = "".join(f" {member}={agent} " for member, agent in room.agents.items())
    return (
        *(room.room, room.asker, room.team.encode(), room.thread.encode(), room.opened),
        *(room.parent, room.status, room.awaits, room.until, room.since if keeps else None),
        *(agents, room.usage.paid.tokens, room.usage.paid.usd),
        room.model_copy(update={"goal": ""}).model_dump_json(),
    )


def _searched(room: Summary) -> str:
    return f"{room.room} {room.team} {room.asker} {room.goal}".casefold()
