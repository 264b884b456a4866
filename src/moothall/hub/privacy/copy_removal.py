"""Take the words of erased rooms out of the other logs into which they were copied."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from moothall.hub import studies
from moothall.hub.rooms import team_state
from moothall.protocol.log.events import Event
from moothall.rules.governance import erasure
from moothall.store.tables.erasures import UNKNOWN_SOURCE, WHOLE_LOG, Copy
from moothall.store.tables.logs import LogStore

if TYPE_CHECKING:
    from moothall.hub.hub import Hub


async def remove_copies(hub: "Hub", rooms: Collection[str]) -> None:
    """It does no harm twice, and finds the copies that have come since the last time."""
    erasures = hub.logs.erasures
    known = [copy for room in rooms for copy in await erasures.copies_of(room)]
    suspects = await erasures.possible_copies(rooms)
    by_log: dict[str, list[Copy]] = {}
    for copy in (*known, *suspects):
        by_log.setdefault(copy.room, []).append(copy)
    # Asked before the logs are read: a room that is still open may yet record what it was given.
    still_open = {name for name in by_log if await hub.logs.indexes.is_open(name)}
    held = {name: await _events(hub.logs, name, own) for name, own in by_log.items()}
    # Only a copy of an unknown source has to be compared with the rooms' own words.
    own_events = [event for room in rooms if suspects for event in await hub.logs.read(room)]
    erasing = erasure.ErasedContent.collect(
        rooms, own_events, [e for events in held.values() for e in events]
    )

    for name, events in held.items():
        sources = {copy.source for copy in by_log[name]} - {UNKNOWN_SOURCE}
        is_due = any(copy.source != UNKNOWN_SOURCE and not copy.settled for copy in by_log[name])
        if name.startswith(team_state.TEAM_LOG_PREFIX):
            if is_due:
                await hub.team_state(name).forget(sources, events)
        elif outlines := erasing.outlines(events, has_read=bool(sources)):
            await erasures.write_outlines(name, outlines)
            await _read_anew(hub, name)
        if name == studies.LOG and is_due:
            await hub.studies.forget(sources)
    await erasures.settle([copy for copy in known if copy.room not in still_open])


async def remove_inherited(hub: "Hub", follow_up: str, earlier: Sequence[Event]) -> None:
    """Take from a follow-up what it was given of an earlier room, and leave it its own words."""
    events = await hub.logs.read(follow_up)
    outlines = erasure.follow_up_outlines(events, earlier)
    await hub.logs.erasures.write_outlines(
        follow_up, outlines, erasure.orphaned_files(events, outlines)
    )
    await _read_anew(hub, follow_up)


async def _events(logs: LogStore, name: str, held: Sequence[Copy]) -> list[Event]:
    places = sorted({copy.seq for copy in held})
    if WHOLE_LOG in places:
        return await logs.read_kinds(name, erasure.KINDS_TO_SCAN)
    return [
        event for seq in places for event in await logs.read_kinds(name, erasure.KINDS_TO_SCAN, seq)
    ]


async def _read_anew(hub: "Hub", name: str) -> None:
    if room := hub.in_memory(name):
        await room.reload()
