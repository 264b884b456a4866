"""Release 0.1.0 did not note which room a copy came from. Find that out before a room is erased."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from moothall.errors import Damaged, MoothallError
from moothall.privacy.placeholders import codes_in
from moothall.protocol.cards import HUB
from moothall.protocol.events import Event
from moothall.protocol.facts import Called, artifacts_in
from moothall.rules.copies import TELLING
from moothall.settings import Settings
from moothall.store import originals, recording
from moothall.store.logs import Logs
from moothall.threads import in_thread

_AT_ONCE = 500


async def trace_copies(logs: Logs) -> None:
    """Those in the hub's own store. It is done once."""
    while untraced := await logs.erasures.untraced(_AT_ONCE):
        events = [e for copy in untraced for e in await logs.pick(copy.room, TELLING, copy.seq)]
        await logs.erasures.trace(untraced, events)


async def trace_data_folder(logs: Logs, settings: Settings, events: Sequence[Event]) -> None:
    """Note which recorded calls and originals on this machine are those of the events' room."""
    # A file that cannot be used must not save the room. Finishing the erasure will report it.
    with suppress(MoothallError):
        if (path := settings.home / recording.FILE).exists():
            await in_thread(_trace_calls, path, events)
    with suppress(MoothallError):
        if (settings.home / originals.FILE).exists():
            await _trace_originals(logs, originals.Originals(settings), events)


def _trace_calls(path: Path, events: Sequence[Event]) -> None:
    if calls := [event.fact.call for event in events if isinstance(event.fact, Called)]:
        with recording.Recording(path) as recorded:
            recorded.attribute(events[0].room, calls)


async def _trace_originals(logs: Logs, kept: originals.Originals, events: Sequence[Event]) -> None:
    """Rooms shared one copy of each, so all must be read. That places the others' too."""
    unplaced = await in_thread(kept.unplaced, events[0].room)
    own = unplaced and unplaced & await _codes(logs, events)
    if not own:
        return
    of_cards = await _codes(logs, await logs.pick(HUB, ["registered"]))
    if own <= of_cards:
        return
    rooms_by_code: dict[str, list[str]] = {}
    for room in await logs.indexes.every_room():
        with suppress(Damaged):
            for code in (await _codes(logs, await logs.read(room)) & unplaced) - of_cards:
                rooms_by_code.setdefault(code, []).append(room)
    await in_thread(kept.place, rooms_by_code)


async def _codes(logs: Logs, events: Sequence[Event]) -> set[str]:
    files = {(event.room, file.digest) for event in events for file in artifacts_in(event.fact)}
    contents = [event.content for event in events] + [await logs.blob(*file) for file in files]
    return await in_thread(codes_in, b"\n".join(contents).decode("latin-1"))
