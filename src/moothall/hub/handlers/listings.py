"""Looking across rooms: lists, totals and the inbox."""

from contextlib import suppress

from moothall.errors import StoreError
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.handlers.caller import Caller
from moothall.hub.rooms.live_room import now_ms
from moothall.protocol import requests
from moothall.protocol.log.facts import Questioned
from moothall.protocol.views.results import Pending, Summary, Total
from moothall.rules.gate import approvals
from moothall.rules.state.room import Room
from moothall.rules.views import result


async def rooms(caller: Caller, request: requests.ListRooms) -> list[Summary]:
    asker = caller.principal.name if request.thread else _asker(caller)
    return await caller.hub.logs.indexes.list_rooms(request, asker)


async def totals(caller: Caller, request: requests.ReadTotals) -> list[Total]:
    return await caller.hub.logs.indexes.totals(request.days, now_ms(), _asker(caller))


async def inbox(caller: Caller, _: requests.ReadInbox) -> list[Pending]:
    pending = []
    for summary in await caller.hub.logs.indexes.with_questions(_asker(caller)):
        with suppress(StoreError):  # a damaged room must not hide the others
            state = (await caller.visit(summary.room))[0].state
            pending += [
                Pending(room=summary, question=result.build_question(state, asked))
                for asked in state.open_questions
                if _is_for(caller.principal, state, asked)
            ]
    return pending


def _is_for(person: Principal, room: Room, asked: Questioned) -> bool:
    if asked.approvers:
        return approvals.can_approve(room, asked, person.name, person.role)
    # A child room's question is put again in the room above.
    own = room.asker == person.name or (room.asker == LOCAL_ADMIN.name and person.role == "admin")
    return own and room.charter.parent is None


def _asker(caller: Caller) -> str | None:
    """Whose rooms the caller may list, if not everyone's."""
    return None if caller.principal.is_overseer else caller.principal.name
