"""Read a study's items from their rooms: which can be used, and what a rater sees of each."""

from collections.abc import Sequence
from dataclasses import replace

from moothall.errors import Refusal
from moothall.formats.decoding import decode_artifact
from moothall.formats.text import completion_text, shorten
from moothall.hub.handlers.caller import Caller
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.log.studies import Item
from moothall.protocol.values import digest_of
from moothall.protocol.work.content import Artifact, Completion
from moothall.rules.state.room import Room
from moothall.rules.views.readers import OVERSEER, OwnerReader

_MAX_CHARACTERS = 100_000
_NOT_TEXT = "(A file that is not text)"


def room_ids(item: Item) -> list[str]:
    return [item.room] if item.rival is None else [item.room, item.rival]


async def usable_items(caller: Caller, items: Sequence[Item]) -> tuple[Item, ...]:
    """Return the items whose rooms have answered one same request, and are in no earlier item."""
    usable = []
    used_rooms: set[str] = set()
    for item in items:
        ids = room_ids(item)
        rooms = [await _shareable_room(caller, room_id) for room_id in ids]
        if item.written and rooms[0].charter.redact:
            raise Refusal(
                "invalid",
                f"Room {item.room} is redacted. An answer without placeholders would stand out. "
                "Have raters write theirs.",
            )
        have_answers = all(room.status == "delivered" and not room.erased for room in rooms)
        are_new = len(set(ids) - used_rooms) == len(ids)
        if have_answers and are_new and len(set(map(_request_digest, rooms))) == 1:
            usable.append(item)
            used_rooms.update(ids)
    if not usable:
        raise Refusal("invalid", "No item has delivered answers to one same request. Name others.")
    return tuple(usable)


async def read_inputs(room: LiveRoom) -> dict[str, str]:
    """Return, as text by name, all that the room was given besides its goal and hidden inputs."""
    asked = room.state.asked
    shown = {"Instruction": asked.instruction, "Data": completion_text(Completion(data=asked.data))}
    for given in room.state.inputs:
        if given.hidden:
            continue
        text: str | None = given.text
        if given.artifact:
            text = decode_artifact(await _with_content(room, given.artifact))
        shown[given.name] = _NOT_TEXT if text is None else shorten(text, _MAX_CHARACTERS)
    return {name: text for name, text in shown.items() if text}


async def read_answer(room: LiveRoom) -> str:
    """Return the room's answer as text, with its files."""
    assert room.state.goal.result is not None
    content = room.state.goal.result.content
    files = tuple([await _with_content(room, file) for file in content.artifacts])
    text = completion_text(replace(content, artifacts=files))
    return shorten(text, _MAX_CHARACTERS) or _NOT_TEXT


async def _shareable_room(caller: Caller, room_id: str) -> Room:
    room, reader = await caller.read_room(room_id)
    if isinstance(reader, OwnerReader):
        raise Refusal("forbidden", f"Only {room.state.asker} can show room {room_id} to others.")
    return room.state


def _request_digest(room: Room) -> str:
    inputs = {
        given.name: given.artifact.digest if given.artifact else given.text
        for given in room.inputs
        if not given.hidden
    }
    return digest_of([room.asked.goal, room.asked.instruction, room.asked.data, inputs])


async def _with_content(room: LiveRoom, file: Artifact) -> Artifact:
    return file.with_content(await room.artifact(OVERSEER, file.digest))
