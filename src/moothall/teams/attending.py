"""Stay with a room until it ends, or waits for a reply that nobody here can give."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from moothall.client.client import Client, Listener
from moothall.client.crew import Crew
from moothall.errors import Refusal
from moothall.protocol import link
from moothall.protocol.charter import Charter
from moothall.protocol.facts import FINAL
from moothall.protocol.results import Question, Result
from moothall.teams.past import Past
from moothall.threads import call

Replier = Callable[[Question], Any]
"""Returns the reply, or None to leave the room waiting. It may be sync or async."""


@dataclass(frozen=True)
class Attendant:
    listener: Listener | None = None
    replier: Replier | None = None
    remind: Callable[[Charter], None] = lambda charter: None
    """Told of a resumed room's charter, whose opening the listener does not get again."""

    async def see_through(
        self,
        client: Client,
        room: str,
        crew: Crew | None,
        after: int = 0,
        onward: link.Resume | None = None,
    ) -> Result:
        """`onward` follows each reply in a child room, which a reply alone does not set going."""
        while True:
            after = await client.attend(room, crew, after, self.listener)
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
            if (text := await call(self.replier, question)) is None:
                return result
            reply = link.Reply(room=room, question=question.number, text=text)
            for request in (reply, onward) if onward else (reply,):
                if ended := await _unless_ended(client, request):
                    return ended

    async def carry_on(
        self, client: Client, past: Past, request: link.Resume, crew: Crew | None
    ) -> Result:
        if past.state.status in FINAL:
            return await client.result(request.room)
        if ended := await _unless_ended(client, request):
            return ended
        self.remind(past.state.charter)
        onward = request if request.parent else None
        return await self.see_through(client, request.room, crew, len(past.events), onward)


async def _is_left_to_us(client: Client, room: str, after: int) -> bool:
    """Wait for as long as the room waits for others, and say whether it is still waiting then."""
    while True:
        if news := await client.hub.request(link.ReadEvents(room=room, after=after)):
            after, result = news[-1].seq, await client.hub.request(link.ReadResult(room=room))
            if not result.awaits_others:
                return result.status == "waiting"
        await asyncio.sleep(0.25)


async def _unless_ended(client: Client, request: link.Reply | link.Resume) -> Result | None:
    """Make the request; or, if the room has ended for good since we looked, give its result."""
    try:
        await client.hub.request(request)
    except Refusal as refusal:
        if (
            refusal.code != "stale"
            or (result := await client.result(request.room)).status not in FINAL
        ):
            raise
        return result
    return None
