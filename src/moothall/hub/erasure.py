"""Erase rooms: on request, and when the policy's retention has run out."""

import logging
from typing import TYPE_CHECKING

from moothall.errors import MoothallError
from moothall.hub.room import LiveRoom, now
from moothall.rules import commands
from moothall.rules.account import vouches
from moothall.rules.readers import OVERSEER
from moothall.store.indexes import DAY

if TYPE_CHECKING:
    from moothall.hub.hub import Hub


async def erase(hub: "Hub", room: LiveRoom, by: str | None) -> None:
    """Child rooms go first, so that whatever a crash leaves is found again."""
    await hub.family.sync(room)
    state = room.state
    for name in state.children:
        if child := await hub.family.child(room, name):
            await erase(hub, child, by)
    events = await room.events(OVERSEER)
    await room.submit(commands.Erase(by, vouches([event.fact for event in events])))
    for member in state.charter.members.values():
        if member.agent:  # search has learned from its tasks
            hub.directory.on_card(member.agent)


async def expire(hub: "Hub") -> None:
    try:
        await hub.directory.catch_up()
        days = hub.directory.orders.policy.retention_days
        due = await hub.logs.indexes.ended_before(now() - days * DAY) if days else []
    except MoothallError:
        return  # the next request will report it
    for room in map(hub.room, due):
        try:
            await room.catch_up()
            await erase(hub, room, None)
        except MoothallError as error:
            logging.getLogger("moothall").warning("Room %s has not expired: %s", room.id, error)
