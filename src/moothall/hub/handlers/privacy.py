"""Every request is redacted before its handler sees it, and originals go only to those entitled."""

from moothall.hub.handlers.caller import Caller
from moothall.privacy.redactor import AnyRequest
from moothall.protocol import requests
from moothall.protocol.strings import words_in


async def redacted(caller: Caller, request: AnyRequest) -> AnyRequest:
    """That which opens a room is redacted by its handler, once it is known to be new."""
    if lease := getattr(request, "lease", None):
        room, _ = await caller.leased(lease)
    elif (name := getattr(request, "room", None)) and any(words_in(request)):
        room, _ = await caller.visit(name)
    else:
        return request
    if not (room.state.charter.redact or isinstance(request, requests.Resume)):
        return request
    return await caller.hub.redaction.redacted(request, caller.principal, room)


async def originals(caller: Caller, request: requests.ReadOriginals) -> dict[str, tuple[str, str]]:
    room, _ = await caller.visit(request.room)
    found = await caller.hub.redaction.originals(request.codes, caller.principal, room)
    return {code: (label, value) for code, (label, value) in found.items()}
