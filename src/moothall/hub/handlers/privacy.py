"""Redact every request before its handler sees it; give originals back; erase rooms."""

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ADMINS, ANYONE, handles
from moothall.privacy.redactor import AnyRequest
from moothall.protocol import requests
from moothall.protocol.strings import words_in


async def redact(caller: Caller, request: AnyRequest) -> AnyRequest:
    """Return the request redacted for the room that it names, if it names one that redacts.

    A request that opens a room is redacted by its handler, once the room is known to be new.
    """
    lease = getattr(request, "lease", None)
    room_id = getattr(request, "room", None)
    if lease:
        room, _ = await caller.leased_room(lease)
    elif room_id and any(words_in(request)):
        room = await caller.visible_room(room_id)
    else:
        return request
    # A resume can bring a charter that redacts more than the room did.
    if room.state.charter.redact or isinstance(request, requests.Resume):
        return await caller.hub.redaction.redact(request, caller.principal, room)
    return request


@handles(requests.ReadOriginals, ANYONE)
async def read_originals(
    caller: Caller, request: requests.ReadOriginals
) -> dict[str, tuple[str, str]]:
    room = await caller.visible_room(request.room)
    found = await caller.hub.redaction.find_originals(request.codes, caller.principal, room)
    return {code: (label, value) for code, (label, value) in found.items()}


@handles(requests.Erase, ADMINS)
async def erase(caller: Caller, request: requests.Erase) -> requests.Erasure:
    room = await caller.visible_room(request.room)
    if parent := room.state.charter.parent:
        raise Refusal("invalid", f"This is a child room. Erase its parent, {parent.room}.")
    return requests.Erasure(follow_ups=await caller.hub.eraser.erase(room, caller.principal.name))


@handles(requests.ListErased, ANYONE)
async def list_erased(caller: Caller, request: requests.ListErased) -> list[str]:
    return list(await caller.hub.logs.erasures.list_after(request.after))
