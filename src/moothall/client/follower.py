"""Stay with a room until it ends, or waits for a reply that nobody here can give."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from moothall.client.client import WATCH_SECONDS, AssignmentHandler, Client, EventListener
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Question, Result
from moothall.threads import call_user_function

QuestionHandler = Callable[[Question], Any]
"""Returns the reply, or None to leave the room waiting. It may be sync or async."""


@dataclass(frozen=True)
class RoomFollower:
    listener: EventListener | None = None
    replier: QuestionHandler | None = None
    remind: Callable[[Charter], None] = lambda charter: None
    """Told of a resumed room's charter, whose opening the listener does not get again."""
    tell: Callable[[str], None] = lambda note: None

    async def see_through(
        self,
        client: Client,
        room: str,
        crew: AssignmentHandler | None,
        after: int = 0,
        onward: requests.Resume | None = None,
    ) -> Result:
        """`onward` follows each reply in a child room, which a reply alone does not set going."""
        try:
            return await self._stay(client, room, crew, after, onward)
        finally:
            client.stop_hosting(room)

    async def _stay(
        self,
        client: Client,
        room: str,
        crew: AssignmentHandler | None,
        after: int,
        onward: requests.Resume | None,
    ) -> Result:
        while True:
            # A room that we have just opened is ours, and so is the child room of our work.
            claim = after > 0 and not onward
            after = await client.attend(room, crew, after, self.listener, claim=claim)
            if (result := await client.result(room)).status == "running":
                continue  # someone else has replied already
            # Once others have decided, the work that is done here will be wanted again.
            if result.awaits_others and (onward or (crew and (self.replier or result.paused))):
                if await _is_left_to_us(client, room, after) and onward:
                    await _unless_ended(client, onward)
                continue
            if result.awaits_others or not (self.replier and result.questions):
                return result
            question = result.questions[0]
            if (text := await call_user_function(self.replier, question)) is None:
                return result
            reply = requests.Reply(room=room, question=question.number, text=text)
            for request in (reply, onward) if onward else (reply,):
                if ended := await _unless_ended(client, request):
                    return ended

    async def carry_on(
        self,
        client: Client,
        past: RoomLog,
        request: requests.Resume,
        crew: AssignmentHandler | None,
    ) -> Result:
        if past.state.status in FINAL_ENDINGS:
            return await client.result(request.room)
        onward = request if request.parent else None
        since = None if onward else past.state.since or past.state.opened
        if ended := await _unless_ended(client, request.model_copy(update={"since": since})):
            return ended
        self.remind(past.state.charter)
        return await self.see_through(client, request.room, crew, len(past.events), onward)

    async def follow(
        self, client: Client, past: RoomLog, request: requests.Resume
    ) -> Result | None:
        """Carry on a room that another process hosts. None if that dies with the room running."""
        self.tell(f"Another process is running room {request.room}. This one follows it.")
        following = asyncio.create_task(self.carry_on(client, past, request, None))
        try:
            while True:
                await asyncio.wait([following], timeout=WATCH_SECONDS)
                if following.done():
                    return following.result()
                if await _is_deserted(client, request.room):
                    return None
        finally:
            following.cancel()
            await asyncio.wait([following])


async def _is_deserted(client: Client, room: str) -> bool:
    if await client.hub.request(requests.IsHosted(room=room)):
        return False
    return (await client.hub.request(requests.ReadResult(room=room))).status == "running"


async def _is_left_to_us(client: Client, room: str, after: int) -> bool:
    """Wait for as long as the room waits for others, and say whether it is still waiting then."""
    while True:
        if news := await client.hub.request(requests.ReadEvents(room=room, after=after)):
            after, result = news[-1].seq, await client.hub.request(requests.ReadResult(room=room))
            if not result.awaits_others:
                return result.status == "waiting"
        await asyncio.sleep(0.25)


async def _unless_ended(client: Client, request: requests.Reply | requests.Resume) -> Result | None:
    """Make the request; or, if the room has ended for good since we looked, give its result."""
    try:
        await client.hub.request(request)
    except Refusal as refusal:
        if (
            refusal.code != "stale"
            or (result := await client.result(request.room)).status not in FINAL_ENDINGS
        ):
            raise
        return result
    return None
