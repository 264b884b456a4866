"""Write and query the indexes beside the logs: rooms, daily spending, trust marks and experience.

`rules/indexing.py` works out what goes into them.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import aclosing

from moothall.protocol.requests import ListRooms, ReadTotals
from moothall.protocol.team.trust import TrustMark
from moothall.protocol.values import sha256
from moothall.protocol.views.results import IndexUpdate, SpendingChange, Summary, Total
from moothall.store.engine import Engine, Rows, Statement, decrypt, where_clause
from moothall.store.tables.room_search import RoomSearch

HOUR = 3_600_000
DAY = 24 * HOUR
_IS_OPEN = "status IN ('running', 'waiting')"

_CHANGING_COLUMNS = """status text, awaits text, until bigint, ended bigint, agents text,
    tokens bigint, usd float8, summary text"""
_UPSERT_ROOM = Statement.insert(
    "rooms",
    "room text, asker text, team bytea, thread bytea, opened bigint, parent text, "
    f"{_CHANGING_COLUMNS}, goal bytea",
    "(room) DO UPDATE SET "
    + ", ".join(
        f"{name} = excluded.{name}"
        for name in ("thread", *Statement(_CHANGING_COLUMNS, "").column_names)
    ),
)
_INSERT_GOAL = Statement.insert("goals", "room text, goal bytea", "DO NOTHING")
_INSERT_EXPERIENCE = Statement.insert(
    "experience", "room text, agent text, asker text, digest text, task bytea"
)
_INSERT_MARK = Statement.insert(
    "marks", "room text, agent text, what text, kind text, asker text, own bigint, time bigint"
)
_ADD_SPENDING = Statement.insert(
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
    count(*) FILTER (WHERE status = 'delivered'), sum(tokens), sum(usd),
    count(*) FILTER (WHERE summary LIKE '%"unpriced":true%') > 0,
    count(*) FILTER (WHERE summary LIKE '%"estimated":true%') > 0, {{asker}}
    FROM rooms WHERE parent IS NULL AND {{wanted}} GROUP BY 1, 2, 10 ORDER BY 1, 2, 10"""


def member_condition(handle: str) -> str:
    """Return a condition on `rooms`: that the member named by this SQL is the agent `?`."""
    return f"replace(agents, {handle} || '=' || ? || ' ', '') != agents"


class Indexes:
    """Finds rooms, and sums spending and marks, without reading any log."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.search = RoomSearch(engine)

    def rows_for(self, room: str, update: IndexUpdate) -> Rows:
        """Return the rows that apply this update, to go into the same append as its events."""
        encrypt = self._engine.cipher.encrypt
        rows = Rows()
        if update.summary:
            rows[_UPSERT_ROOM] = [(*_room_row(update.summary), b"")]  # the goal is in `goals`
            if update.summary.goal:
                rows[_INSERT_GOAL] = [(room, encrypt(update.summary.goal.encode()))]
        if update.experience:
            rows[_INSERT_EXPERIENCE] = [
                (room, agent, asker, sha256(task.encode()), encrypt(task.encode()))
                for agent, asker, task in update.experience
            ]
        if update.marks:
            rows[_INSERT_MARK] = [
                (room, *mark[:-2], int(mark.own), mark.time) for mark in update.marks
            ]
        if update.spent:
            rows[_ADD_SPENDING] = [(room, *line) for line in _by_day(update.spent)]
        return rows

    async def list_rooms(self, wanted: ListRooms, asker: str | None) -> list[Summary]:
        """Return matching rooms, newest first."""
        thread = wanted.thread.encode()
        conditions = {
            "asker = ?": asker,
            "number < (SELECT number FROM rooms WHERE room = ?)": wanted.before or None,
            # These two match the threads that begin with the wanted one.
            "thread >= ?": thread or None,
            "thread < ?": thread + b"\xff" if thread else None,
            "status = ?": wanted.status,
            member_condition("''"): wanted.agent,
        }
        if not wanted.query.strip():
            return await self._summaries(conditions, f"DESC LIMIT {wanted.limit}")
        found: list[Summary] = []
        async with aclosing(self.search.matches(wanted.query, conditions)) as rooms:
            async for room in rooms:
                found += await self._summaries({"room = ?": room}, "")
                if len(found) == wanted.limit:
                    break
        return found

    async def summaries_of(self, rooms: Iterable[str]) -> list[Summary]:
        """Return the summaries of these rooms, oldest first."""
        found = [each for room in rooms for each in await self._summaries({"room = ?": room}, "")]
        return sorted(found, key=lambda summary: summary.opened)

    async def asker_of(self, room: str) -> str | None:
        rows = await self._engine.query("SELECT asker FROM rooms WHERE room = ?", room)
        return str(rows[0][0]) if rows else None

    async def parents_of(self, room: str) -> list[str] | None:
        """Return the room's one parent or none, or None if there is no such room."""
        rows = await self._engine.query("SELECT parent FROM rooms WHERE room = ?", room)
        return [parent for [parent] in rows if parent] if rows else None

    async def is_open(self, room: str) -> bool:
        """Whether the room is running or waiting."""
        return bool(await self._room_ids(f"room = ? AND {_IS_OPEN}", room))

    async def with_questions(self, asker: str | None) -> list[Summary]:
        """Return the rooms that wait for a reply or an approval, oldest first."""
        asking = f"{_IS_OPEN} AND awaits IN ('reply', 'approval')"
        return await self._summaries({asking: True, "asker = ?": asker}, "ASC")

    async def totals(self, wanted: ReadTotals, now: int, asker: str | None) -> list[Total]:
        """Return each team's totals for each of the last days."""
        first_day = (now // DAY - wanted.days + 1) * DAY
        conditions, values = where_clause(
            {"opened >= ?": first_day, "asker = ?": asker, member_condition("''"): wanted.agent}
        )
        column = "asker" if wanted.by_asker else "CAST(NULL AS text)"
        rows = await self._engine.query(_TOTALS.format(asker=column, wanted=conditions), *values)
        return [Total(**dict(zip(Total.model_fields, row, strict=True))) for row in rows]

    async def running(self, but_for: str) -> Sequence[tuple[str, str | None]]:
        """Return the running rooms of all askers but one, each with its parent."""
        sql = "SELECT room, parent FROM rooms WHERE status = 'running' AND asker != ?"
        return await self._engine.query(sql, but_for)

    async def unpaused(self) -> list[str]:
        """Return the rooms that are running or waiting, and are not paused."""
        return await self._room_ids(f"{_IS_OPEN} AND coalesce(awaits, '') != 'resume'")

    async def all_rooms(self) -> list[str]:
        return await self._room_ids("true")

    async def paused(self) -> list[str]:
        return await self._room_ids("status = 'waiting' AND awaits = 'resume'")

    async def overdue(self, now: int) -> list[str]:
        """Return the rooms that have waited too long for a reply."""
        return await self._room_ids("until <= ?", now)

    async def ended_before(self, time: int) -> list[str]:
        """Return the top rooms that ended before this time and are not erased, oldest first."""
        return await self._room_ids("ended < ? AND parent IS NULL ORDER BY ended", time)

    async def spent_today(self, asker: str, now: int) -> dict[str, float]:
        """Return the `tokens` and `usd` that the asker has spent on the day of `now`."""
        sql = "SELECT sum(tokens), sum(usd) FROM spending WHERE asker = ? AND day = ?"
        [[tokens, usd]] = await self._engine.query(sql, asker, now // DAY)
        return {"tokens": float(tokens or 0), "usd": round(usd or 0, 10)}

    async def marks_since(self, cursor: int) -> tuple[int, list[tuple[TrustMark, int]]]:
        """Return the next cursor and the new marks. Equal marks within an hour are counted."""
        newest = await self._engine.settled_number("marks", cursor)
        if newest <= cursor:
            return cursor, []
        alike = "agent, what, kind, asker, own"
        sql = f"""SELECT {alike}, max(time), count(*) FROM marks
            WHERE number > ? AND number <= ? GROUP BY {alike}, time / {HOUR}"""
        rows = await self._engine.query(sql, cursor, newest)
        return newest, [(TrustMark(*row[:-1]), row[-1]) for row in rows]

    async def _room_ids(self, condition: str, *values: object) -> list[str]:
        rows = await self._engine.query(f"SELECT room FROM rooms WHERE {condition}", *values)
        return [room for [room] in rows]

    async def _summaries(self, conditions: Mapping[str, object], order: str) -> list[Summary]:
        sql, values = where_clause(conditions)
        select_goal = "SELECT goal FROM goals WHERE goals.room = rooms.room"
        sql = f"SELECT summary, ({select_goal}) FROM rooms WHERE {sql} ORDER BY number {order}"
        summaries = []
        for encoded, encrypted_goal in await self._engine.query(sql, *values):
            goal = (await decrypt(self._engine, encrypted_goal)).decode() if encrypted_goal else ""
            summaries.append(Summary.model_validate_json(encoded).model_copy(update={"goal": goal}))
        return summaries


def _by_day(spent: Iterable[SpendingChange]) -> list[tuple[int, str, int, float]]:
    """Sum the changes by day and asker, since one statement can change a row only once."""
    sums: dict[tuple[int, str], tuple[int, float]] = {}
    for each in spent:
        key = (each.time // DAY, each.asker)
        tokens, usd = sums.get(key, (0, 0))
        sums[key] = tokens + each.tokens, usd + each.usd
    return [(*key, *amounts) for key, amounts in sums.items()]


def _room_row(room: Summary) -> tuple[object, ...]:
    # Only a room with `ended` set can expire under the policy's retention period.
    can_expire = room.status not in ("running", "waiting") and not room.erased
    agents = "".join(f" {member}={agent} " for member, agent in room.agents.items())
    return (
        *(room.room, room.asker, room.team.encode(), room.thread.encode(), room.opened),
        *(room.parent, room.status, room.awaits, room.until, room.since if can_expire else None),
        *(agents, room.usage.paid.tokens, room.usage.paid.usd),
        room.model_copy(update={"goal": ""}).model_dump_json(),
    )
