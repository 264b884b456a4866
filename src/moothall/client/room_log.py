"""What an earlier room's log gives to a run that resumes it or follows up on it."""

from dataclasses import dataclass

from moothall.errors import SetupError
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.rules.fold import replay
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import messages_in
from moothall.runtime.worker import fetch_artifacts, fetch_inputs


@dataclass(frozen=True)
class RoomLog:
    events: list[Event]
    state: Room
    inputs: list[facts.Given]

    @classmethod
    async def read(cls, hub: Link, room: str) -> "RoomLog":
        events = await hub.request(requests.ReadEvents(room=room))
        state = replay(events)
        return cls(events, state, await fetch_inputs(hub, room, state.inputs))

    async def recall(self, hub: Link) -> tuple[facts.Recalled, list[facts.Given]]:
        """Its conversation; and its inputs, together with the files that it delivered."""
        room = self.events[0].room
        if self.state.erased:
            raise SetupError(f"Room {room} has been erased, so nothing can follow up on it.")
        passed = self.state.goal.result if self.state.status == "delivered" else None
        readable = [event for event in self.events if event.body]
        # What is left of a conversation whose beginning has expired is in an outline.
        told = (event for event in self.events if event.body or event.kind == "recalled")
        messages = tuple(message for event in told for message in messages_in(event))
        names = {event.fact.name for event in readable if isinstance(event.fact, facts.Given)}
        inputs = [given for given in self.inputs if given.name in names]
        files = await fetch_artifacts(hub, room, passed.content.artifacts if passed else ())
        delivered = [facts.Given(name=file.name, artifact=file) for file in files]
        return facts.Recalled(room=room, messages=messages), inputs + delivered
