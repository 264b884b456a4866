"""Agree, through a table in the store, on which replicas are members and share the rooms.

Every replica writes a report there each second, and works out the members from the same rows. A
live replica is a member if it and each older member can reach each other. So where the network
parts them, the oldest side goes on, and the other owns nothing.
"""

import json
import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from moothall.store.engine import Engine
from moothall.store.postgres.setup import REPLICA_IS_ALIVE, REPLICA_TIMEOUT_SECONDS

# A replica that was taken for dead comes back as the youngest.
_EXCHANGE = f"""WITH
    own AS (
        INSERT INTO replicas (id, url, report, seen, since) VALUES (?, ?, ?, now(), now())
        ON CONFLICT (id) DO UPDATE SET
            report = excluded.report,
            seen = now(),
            since = CASE WHEN replicas.{REPLICA_IS_ALIVE} THEN replicas.since ELSE now() END
        RETURNING since, id, url, report
    )
    SELECT * FROM own UNION ALL
    SELECT since, id, url, report FROM replicas
    WHERE id != ? AND since IS NOT NULL AND {REPLICA_IS_ALIVE}"""
_CLEAR_UP = "DELETE FROM replicas WHERE url = ? OR seen < now() - interval '1 day'"

RunningRooms = Counter[tuple[str, ...]]
"""How many rooms are running, by their `askers`."""


class Report(NamedTuple):
    """What a live replica says of itself. Reports sort by age."""

    since: datetime
    id: str
    url: str
    reaches: Collection[str]
    """The replicas that its gateway has a channel to."""
    running: RunningRooms


class Membership:
    """This replica's view of all live replicas."""

    def __init__(self, engine: Engine, url: str) -> None:
        self.own_id = secrets.token_hex(8)
        self.own_url = url
        self.live: dict[str, Report] = {}
        self.members: tuple[str, ...] = ()
        """Oldest first."""
        self._engine = engine
        self._last_exchange = 0.0
        self._in_contact_since = 0.0

    @property
    def is_member(self) -> bool:
        return self.own_id in self.members

    @property
    def is_current(self) -> bool:
        """Whether reports were exchanged lately. A frozen or read-only store fails this too."""
        return time.monotonic() - self._last_exchange < REPLICA_TIMEOUT_SECONDS

    @property
    def others(self) -> list[Report]:
        return [report for report in self.live.values() if report.id != self.own_id]

    async def clear_up(self) -> None:
        """Forget replicas that are long gone, and the one that had this address before."""
        await self._engine.query(_CLEAR_UP, self.own_url)

    async def exchange(self, reaches: Iterable[str], running: RunningRooms) -> None:
        """Write this replica's report, and read the others'."""
        own = json.dumps([list(reaches), list((+running).items())]).encode()
        rows = await self._engine.query(_EXCHANGE, self.own_id, self.own_url, own, self.own_id)
        live = {row["id"]: _read_report(*row) for row in rows}

        now = time.monotonic()
        if now - self._last_exchange > REPLICA_TIMEOUT_SECONDS / 2:
            self._in_contact_since = now
        self._last_exchange = now
        # After an outage of the store, the others need a moment to report too.
        if now - self._in_contact_since < REPLICA_TIMEOUT_SECONDS / 2 and self.is_member:
            live = self.live | live
        self.live = live
        self.members = members_among(live.values())

    async def remove(self, replica: str) -> None:
        """Let the others know at once that a replica has gone."""
        self.live.pop(replica, None)
        await self._engine.query("DELETE FROM replicas WHERE id = ?", replica)


def members_among(live: Iterable[Report]) -> tuple[str, ...]:
    members: list[Report] = []
    for one in sorted(live):
        if all(one.id in older.reaches and older.id in one.reaches for older in members):
            members.append(one)
    return tuple(member.id for member in members)


def _read_report(since: datetime, replica: str, url: str, report: bytes) -> Report:
    reaches, running = json.loads(report)
    by_askers = Counter({tuple(askers): count for askers, count in running})
    return Report(since, replica, url, reaches, by_askers)
