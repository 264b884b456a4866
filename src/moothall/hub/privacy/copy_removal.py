"""Take the words of erased rooms out of the other logs into which they were copied."""

from collections.abc import Collection, Sequence

from moothall.hub.logs.journal import Journal
from moothall.hub.rooms.cache import RoomCache
from moothall.hub.rooms.team_state import TEAM_LOG_PREFIX
from moothall.protocol.log.events import Event
from moothall.protocol.log.studies import STUDIES_LOG
from moothall.rules.governance import erasure
from moothall.store.tables.erasures import UNKNOWN_SOURCE, WHOLE_LOG, Copy
from moothall.store.tables.logs import LogStore


async def remove_copies(logs: LogStore, rooms: RoomCache, erased: Collection[str]) -> None:
    """Put an outline in place of each copy. A second call finds the copies made since the first."""
    known = [copy for room in erased for copy in await logs.erasures.copies_of(room)]
    possible = await logs.erasures.possible_copies(erased)
    copies_by_log: dict[str, list[Copy]] = {}
    for copy in (*known, *possible):
        copies_by_log.setdefault(copy.room, []).append(copy)

    # Asked before the logs are read: a room that is still open may yet record what it was given.
    still_open = {name for name in copies_by_log if await logs.indexes.is_open(name)}
    events_by_log = {
        name: await _read_copies(logs, name, copies) for name, copies in copies_by_log.items()
    }
    # Only a copy of an unknown source has to be compared with the rooms' own words.
    own_events = [event for room in erased if possible for event in await logs.read(room)]
    copied_events = [event for events in events_by_log.values() for event in events]
    content = erasure.ErasedContent.collect(erased, own_events, copied_events)

    for name, events in events_by_log.items():
        traced = [copy for copy in copies_by_log[name] if copy.source != UNKNOWN_SOURCE]
        sources = {copy.source for copy in traced}
        is_unsettled = not all(copy.settled for copy in traced)
        if name.startswith(TEAM_LOG_PREFIX):
            if is_unsettled:
                await rooms.team_state(name).forget(sources, events)
        elif outlines := content.outlines(events, has_read=bool(sources)):
            await logs.erasures.write_outlines(name, outlines)
            await rooms.reload_if_in_memory(name)
        if name == STUDIES_LOG and is_unsettled:
            await Journal(name, logs).record_erasure(sources)
    await logs.erasures.settle([copy for copy in known if copy.room not in still_open])


async def remove_inherited(
    logs: LogStore, rooms: RoomCache, follow_up: str, earlier: Sequence[Event]
) -> None:
    """Take from a follow-up what it was given of an earlier room, and leave it its own words."""
    events = await logs.read(follow_up)
    outlines = erasure.follow_up_outlines(events, earlier)
    orphaned_files = erasure.orphaned_files(events, outlines)
    await logs.erasures.write_outlines(follow_up, outlines, orphaned_files)
    await rooms.reload_if_in_memory(follow_up)


async def _read_copies(logs: LogStore, name: str, copies: Sequence[Copy]) -> list[Event]:
    """Return the events of one log that may hold these copies."""
    numbers = sorted({copy.seq for copy in copies})
    if WHOLE_LOG in numbers:
        return await logs.read_kinds(name, erasure.KINDS_TO_SCAN)
    events = []
    for seq in numbers:
        events += await logs.read_kinds(name, erasure.KINDS_TO_SCAN, seq)
    return events
