"""Handle requests that look across rooms: the list of rooms, the totals and the inbox."""

from contextlib import suppress

from moothall.errors import StoreError
from moothall.hub.clock import now_ms
from moothall.hub.directory.principal import Principal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ANYONE, Route, handles
from moothall.protocol import requests
from moothall.protocol.log.facts import Questioned
from moothall.protocol.views.results import Pending, Summary, Total
from moothall.rules.gate import approvals
from moothall.rules.state.room import Room
from moothall.rules.views.result import build_question


@handles(requests.ListRooms, ANYONE)
async def list_rooms(caller: Caller, request: requests.ListRooms) -> list[Summary]:
    asker = caller.principal.name if request.thread else _asker_filter(caller)
    return await caller.hub.logs.indexes.list_rooms(request, asker)


@handles(requests.ReadTotals, ANYONE, Route("GET", "/totals", query=("days", "agent", "by_asker")))
async def read_totals(caller: Caller, request: requests.ReadTotals) -> list[Total]:
    return await caller.hub.logs.indexes.totals(request, now_ms(), _asker_filter(caller))


@handles(requests.ReadInbox, ANYONE)
async def read_inbox(caller: Caller, _: requests.ReadInbox) -> list[Pending]:
    pending = []
    for summary in await caller.hub.logs.indexes.with_questions(_asker_filter(caller)):
        with suppress(StoreError):  # a damaged room must not hide the others
            room = await caller.visible_room(summary.room)
            pending += [
                Pending(room=summary, question=build_question(room.state, question))
                for question in room.state.open_questions
                if _may_answer(caller.principal, room.state, question)
            ]
    return pending


def _may_answer(person: Principal, room: Room, question: Questioned) -> bool:
    if question.approvers:
        return approvals.can_approve(room, question, person.name, person.role)
    if room.charter.parent:  # a child room's question is put again in the room above
        return False
    return person.acts_for(room.asker)


def _asker_filter(caller: Caller) -> str | None:
    """Return whose rooms the caller may list, or None for everyone's."""
    return None if caller.principal.is_overseer else caller.principal.name
