"""Find which room each copy came from, in data of release 0.1.0, which did not record that."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from moothall.config.environment import Settings
from moothall.errors import MoothallError, StoreDamaged
from moothall.privacy.placeholders import find_codes
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Called, artifacts_in
from moothall.protocol.team.cards import HUB
from moothall.rules.governance.erasure import KINDS_TO_SCAN
from moothall.store.local import originals, recording
from moothall.store.tables.logs import LogStore
from moothall.threads import run_in_thread

_COPIES_PER_BATCH = 500


async def trace_copies(logs: LogStore) -> None:
    """Trace the copies in the hub's own store. Each is traced once."""
    while untraced := await logs.erasures.untraced(_COPIES_PER_BATCH):
        events = []
        for copy in untraced:
            events += await logs.read_kinds(copy.room, KINDS_TO_SCAN, copy.seq)
        await logs.erasures.trace(untraced, events)


async def trace_data_folder(logs: LogStore, settings: Settings, events: Sequence[Event]) -> None:
    """Record which model calls and originals on this machine belong to the events' room."""
    # A file that cannot be used must not save the room. Finishing the erasure will report it.
    with suppress(MoothallError):
        if (settings.home / recording.FILE).exists():
            await run_in_thread(_trace_calls, settings.home / recording.FILE, events)
    with suppress(MoothallError):
        if (settings.home / originals.FILE).exists():
            await _trace_originals(logs, originals.LocalOriginals(settings), events)


def _trace_calls(path: Path, events: Sequence[Event]) -> None:
    if calls := [event.fact.call for event in events if isinstance(event.fact, Called)]:
        with recording.Recording(path) as recorded:
            recorded.assign_to_room(events[0].room, calls)


async def _trace_originals(
    logs: LogStore, local: originals.LocalOriginals, events: Sequence[Event]
) -> None:
    """Assign originals to rooms. Rooms shared one copy of each, so every room must be read."""
    unplaced = await run_in_thread(local.codes_without_room, events[0].room)
    if not unplaced:
        return
    own = unplaced & await _find_codes_in(logs, events)
    if not own:
        return
    of_cards = await _find_codes_in(logs, await logs.read_kinds(HUB, ["registered"]))
    if own <= of_cards:
        return
    rooms_by_code: dict[str, list[str]] = {}
    for room in await logs.indexes.all_rooms():
        with suppress(StoreDamaged):
            for code in (await _find_codes_in(logs, await logs.read(room)) & unplaced) - of_cards:
                rooms_by_code.setdefault(code, []).append(room)
    await run_in_thread(local.assign_to_rooms, rooms_by_code)


async def _find_codes_in(logs: LogStore, events: Sequence[Event]) -> set[str]:
    """Return the codes of the placeholders in the events and in their files."""
    files = {(event.room, file.digest) for event in events for file in artifacts_in(event.fact)}
    contents = [event.encoded_body for event in events]
    contents += [await logs.read_artifact(room, digest) for room, digest in files]
    return await run_in_thread(find_codes, b"\n".join(contents).decode("latin-1"))
