"""Read and write a team's shared state, which outlives its rooms in a journal of its own."""

from collections.abc import Collection, Sequence

from moothall.hub.logs.journal import Journal
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Acted, Fact, Opened, Stored
from moothall.protocol.log.oversight import Expunged
from moothall.protocol.values import Json, digest_of
from moothall.rules.governance import erasure
from moothall.rules.state.room import Room
from moothall.rules.state.team import EVERYONE, Askers, TeamValues, key_digest
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill

TEAM_LOG_PREFIX = "team:"


def team_log_name(room: Room) -> str:
    """Return the name of the journal of the room's team, which is known by owner and name."""
    owners = (member.owner for member in room.charter.members.values() if member.part)
    return TEAM_LOG_PREFIX + digest_of([next(owners, room.asker), room.charter.team])[:32]


class TeamState:
    """One team's shared values, as the fold of its journal."""

    def __init__(self, name: str, logs: LogStore) -> None:
        self._name = name
        self._logs = logs
        self._values = TeamValues()
        self._journal = Journal(name, logs, self._apply, self._upgrade)

    async def read(self, room: LiveRoom, key: str | None) -> dict[str, Json]:
        """Return the key with its value, or all keys, as far as the room's askers may see them."""
        await self._journal.catch_up()
        if key is None:
            return {write.key: write.value for write in self._values.all(room.state.askers)}
        write = self._values.get(room.state.askers, key)
        if write is None:
            return {}
        # Only what a model reads through its tool is copied into the reader's log.
        uses = (use for job in room.state.jobs.values() for use in job.uses.values())
        model_reads = any(erasure.team_state_key(use.intent, "get_state") for use in uses)
        if model_reads and not write.erased_key:
            await self._logs.erasures.record_reading(room.id, [write.room])
        return {key: write.value}

    async def write(
        self,
        askers: Askers,
        member: str,
        write: Stored,
        expected: tuple[Json] | None,
        bill: Bill | None,
    ) -> None:
        """Record the write once. Refuse it as a conflict if the key lacks the `expected` value."""
        await self._journal.record(
            member, lambda: write if self._values.is_new(askers, write, expected) else None, bill
        )

    async def forget(self, rooms: Collection[str], events: Sequence[Event]) -> None:
        """Erase the writes among these events, which the given rooms made."""
        await self._journal.catch_up()
        outlines: erasure.Outlines = {
            event.seq: await self._upgrade(self._values.outline(event.fact))
            for event in events
            if isinstance(event.fact, Stored) and event.body
        }
        await self._logs.erasures.write_outlines(self._name, outlines)
        await self._journal.record_erasure(rooms)

    def _apply(self, fact: Fact) -> None:
        if isinstance(fact, Stored):
            self._values.apply(fact)
        elif isinstance(fact, Expunged):
            self._values.forget(set(fact.rooms))

    async def _upgrade(self, fact: Fact) -> Fact:
        if isinstance(fact, Stored) and fact.askers is None:
            return fact.model_copy(update={"askers": await self._find_askers(fact)})
        return fact

    async def _find_askers(self, write: Stored) -> Askers:
        """Work out whom a write of release 0.1.0 is for: its askers alone, if a model made it."""
        uses = await self._logs.read_kinds(write.room, ["acted"])
        if not any(_may_have_made(write, use.fact) for use in uses):
            return EVERYONE
        for event in await self._logs.read_kinds(write.room, ["opened"], 1):
            parent = event.fact.charter.parent if isinstance(event.fact, Opened) else None
            above = parent.askers if parent else ()
            asker = event.actor.removeprefix("@")
            return above if asker in above[-1:] else (*above, asker)
        return (write.room,)  # the room is damaged, so nobody can be shown to be its asker


def _may_have_made(write: Stored, use: Fact | None) -> bool:
    if not isinstance(use, Acted):  # the room has been erased
        return True
    key = erasure.team_state_key(use.intent, "set_state", "compare_and_set")
    return use.work == write.work and key is not None and digest_of(key) == key_digest(write)
