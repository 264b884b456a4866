"""Read a room's log as a client: its events, its state, its child rooms and its uses of tools."""

from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from moothall.client.artifacts import fetch_artifacts, fetch_inputs
from moothall.errors import Refusal, SetupError
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import ToolIntent, Use
from moothall.protocol.work.workspace import PATCH_NAME, Snapshot
from moothall.rules.fold import replay
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import messages_in
from moothall.workspace.patches import has_changes

_AUTHOR_DUTIES = ("turn", "task")


@dataclass(frozen=True)
class RoomLog:
    """A room's events, as far as this client may see them, at the moment when they were read."""

    room: str
    events: list[Event]

    @classmethod
    async def read(cls, hub: Link, room: str) -> Self:
        """Read the whole log. Raise a Refusal if the room is not for this client to see."""
        # In one request, since the hub verifies the chain only within what it reads at once.
        return cls(room, await hub.request(requests.ReadEvents(room=room)))

    @classmethod
    async def find(cls, hub: Link, room: str, *, complete: bool = True) -> Self | None:
        """Return the log, or None if the hub refuses it.

        With `complete`, also return None if any event is erased or withheld.
        """
        try:
            log = await cls.read(hub, room)
        except Refusal:
            return None
        is_complete = all(event.fact for event in log.events)
        return log if log.events and (is_complete or not complete) else None

    @cached_property
    def state(self) -> Room:
        """The room's state after the last event."""
        return replay(self.events)

    @property
    def follows(self) -> str | None:
        """The room that this one follows up on."""
        recalled = (event.fact for event in self.events if isinstance(event.fact, facts.Recalled))
        return next((fact.room for fact in recalled), None)

    def require_snapshot(self) -> Snapshot:
        """Return the room's workspace, or raise SetupError if the hub does not have all of one."""
        if self.state.workspace is None and not self.state.erased:
            raise SetupError(f"Room {self.room} has no workspace. Run its goal with --workspace.")
        if self.state.workspace is None or self.state.missing_parts:
            raise SetupError(
                f"The workspace of room {self.room} is erased or incomplete. Start a new room."
            )
        return self.state.workspace

    async def fetch_patch(self, hub: Link) -> bytes:
        """Return the change that the room has delivered, which is empty if there is none."""
        patches = (file for file in self._delivered_files if file.name == PATCH_NAME)
        patch = b"".join(file.content for file in await fetch_artifacts(hub, self.room, patches))
        return patch if has_changes(patch) else b""

    async def fetch_changes(self, hub: Link) -> list["DeliveredPatch"]:
        """Return the changes of this room and of those that it follows, oldest first."""
        changes: list[DeliveredPatch] = []
        log: RoomLog | None = self
        while log and log.state.workspace:
            if patch := await log.fetch_patch(hub):
                changes.insert(0, DeliveredPatch(log, patch))
            log = await RoomLog.find(hub, log.follows, complete=False) if log.follows else None
        return changes

    async def fetch_inputs(self, hub: Link) -> list[facts.Given]:
        """Return the room's inputs, with the content of their files."""
        return await fetch_inputs(hub, self.room, self.state.inputs)

    async def recall(self, hub: Link) -> tuple[facts.Recalled, list[facts.Given]]:
        """Return what a follow-up starts with: the conversation, the inputs and delivered files."""
        if self.state.erased:
            raise SetupError(f"Room {self.room} has been erased, so nothing can follow up on it.")
        # A `recalled` event whose body has expired still has an outline of the conversation.
        visible = [event for event in self.events if event.body or event.kind == "recalled"]
        messages = tuple(message for event in visible for message in messages_in(event))

        names = {event.fact.name for event in visible if isinstance(event.fact, facts.Given)}
        inputs = [given for given in await self.fetch_inputs(hub) if given.name in names]

        # A change to a workspace carries over in the follow-up's starting tree.
        to_carry = () if self.state.workspace else self._delivered_files
        files = await fetch_artifacts(hub, self.room, to_carry)
        delivered = [facts.Given(name=file.name, artifact=file) for file in files]
        return facts.Recalled(room=self.room, messages=messages), inputs + delivered

    @property
    def _delivered_files(self) -> tuple[Artifact, ...]:
        answer = self.state.goal.result if self.state.status == "delivered" else None
        return answer.content.artifacts if answer else ()


class DeliveredPatch(NamedTuple):
    """A room, and the change that it has delivered."""

    log: RoomLog
    patch: bytes


async def walk_events(
    hub: Link, events: Iterable[Event], *, complete: bool = True
) -> AsyncIterator[Event]:
    """Yield a room's events, and after each `spawned` event those of that child room.

    Only the child rooms of authors are entered, and only if `RoomLog.find` gives their logs.
    """
    authors_work: set[int] = set()
    entered: set[str] = set()
    for event in events:
        yield event
        match fact := event.fact:
            case facts.Offered() if fact.duty in _AUTHOR_DUTIES:
                authors_work.add(fact.work)
            case facts.Spawned() if fact.work in authors_work and fact.room not in entered:
                entered.add(fact.room)
                if child := await RoomLog.find(hub, fact.room, complete=complete):
                    async for child_event in walk_events(hub, child.events, complete=complete):
                        yield child_event


def tool_uses_in(events: Iterable[Event]) -> Iterator[tuple[Event, Use]]:
    """Yield each finished use of a tool by an author, with the event that holds its outcome."""
    authors_work: set[tuple[str, int]] = set()
    intents: dict[tuple[str, int, str], ToolIntent] = {}
    for event in events:
        match fact := event.fact:
            case facts.Offered() if fact.duty in _AUTHOR_DUTIES:
                authors_work.add((event.room, fact.work))
            case facts.Acted():
                intents[event.room, fact.work, fact.intent.key] = fact.intent
            case facts.Observed() if (event.room, fact.work) in authors_work:
                key = fact.observation.key
                # A log of 0.1.0 shows validators the outcome, and not the call.
                unknown = ToolIntent(key=key, tool="a tool", arguments=None)
                intent = intents.get((event.room, fact.work, key), unknown)
                yield event, Use(intent=intent, observation=fact.observation)


async def read_tool_uses(hub: Link, room: str) -> list[Use]:
    """Return the uses of tools by a room's authors, and then by those of each child room."""
    log = await RoomLog.read(hub, room)
    events = [event async for event in walk_events(hub, log.events, complete=False)]
    by_room: dict[str, list[Use]] = {event.room: [] for event in events}
    for event, use in tool_uses_in(events):
        by_room[event.room].append(use)
    return [use for uses in by_room.values() for use in uses]
