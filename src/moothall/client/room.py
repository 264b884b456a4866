"""`RoomHandle`: the one way for a client to open, follow, reply to and resume a room.

A handle follows its room over one watch, which stays open while the room waits. The hub's status
notices only say when to look. What to do about a stopped room is decided from its result, which is
read afresh each time, so a notice that is late or repeated does no harm.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Self

from moothall.client.client import AssignmentHandler, Client
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.protocol.link.notices import Delta, RoomStatus
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Question, Result
from moothall.threads import call_user_function

EventListener = Callable[[Event | Delta], object]
QuestionHandler = Callable[[Question], Any]


@dataclass(frozen=True)
class RoomCallbacks:
    """How whoever follows a room hears of it, and answers its questions."""

    on_event: EventListener | None = None
    """Gets each new event once and in order, and drafts' text as it is written."""
    on_question: QuestionHandler | None = None
    """Returns the reply, or None to leave the room waiting. It may be sync or async."""
    on_resume: Callable[[Charter], None] = lambda charter: None
    """Gets a resumed room's charter, since `on_event` does not get the opening event again."""
    on_note: Callable[[str], None] = lambda note: None
    """Gets remarks for the user that are no part of the log."""


class RoomHandle:
    """One room, as one client sees it."""

    def __init__(self, client: Client, room: str, callbacks: RoomCallbacks | None = None) -> None:
        self.id = room
        self.is_new = False
        """True if `open` has just opened the room, and did not find it under its key."""
        self._client = client
        self._callbacks = callbacks or RoomCallbacks()
        self._cursor = 0
        """The last event that `on_event` has had, or need not have."""
        self._must_claim = True
        """Another process may be the room's host. A new room has no other host."""
        self._child_resume: requests.Resume | None = None
        """A child room runs on only when the work that opened it sends this request."""
        self._held_replies: dict[int, str] = {}
        """By question: replies that came while the room was paused, to send once it is not."""

    @classmethod
    async def open(
        cls,
        client: Client,
        request: requests.Open | requests.Start,
        callbacks: RoomCallbacks | None = None,
    ) -> Self:
        """Open a room, or find the one that the request's key has opened before."""
        opening = await client.hub.request(request)
        handle = cls(client, opening.room, callbacks)
        handle.is_new = opening.new
        handle._must_claim = False
        if isinstance(request, requests.Open) and request.parent:
            handle._child_resume = requests.Resume(
                room=opening.room, parent=request.parent, budget=request.charter.budget
            )
        return handle

    async def result(self) -> Result:
        """Return how the room stands, with its files' content and with redacted values restored."""
        return await self._client.hub.read_result(self.id)

    async def read_log(self) -> RoomLog:
        return await RoomLog.read(self._client.hub, self.id)

    async def reply(self, question: int, text: str) -> None:
        """Answer the question with this number."""
        await self._client.hub.request(requests.Reply(room=self.id, question=question, text=text))

    async def cancel(self) -> None:
        await self._client.hub.request(requests.Cancel(room=self.id))

    async def resume(self, seen: RoomLog, request: requests.Resume | None = None) -> None:
        """Let the room run again. `follow` then reports only what has happened since `seen`.

        A room that has ended for good is left alone, and so is one that has stopped anew since
        `seen` was read. `request` may change the room's budget or its team.
        """
        state = seen.state
        self._cursor = len(seen.events)
        self._must_claim = True
        self._callbacks.on_resume(state.charter)
        if state.status in FINAL_ENDINGS:
            return
        request = request or requests.Resume(room=self.id)
        request = request.model_copy(update={"since": state.since or state.opened})
        await self._request_unless_ended(self._child_resume or request)

    async def events(self, after: int = 0, *, through_waits: bool = False) -> AsyncGenerator[Event]:
        """Yield the events after number `after` as they happen, until the room ends or waits."""
        followed = ("running", "waiting") if through_waits else ("running",)
        async with aclosing(self._client.watch(self.id, after)) as updates:
            async for update in updates:
                if isinstance(update, Event):
                    yield update
                elif isinstance(update, RoomStatus) and update.status not in followed:
                    return

    async def follow(
        self,
        worker: AssignmentHandler | None = None,
        *,
        through_pauses: bool = False,
        until_vacant: bool = False,
    ) -> Result:
        """Return the result once the room ends, or waits for something that cannot be given here.

        `worker` does the work of the asker's own members, unless another live process does. With
        `until_vacant`, return as soon as no process does, although the room is still running.

        `through_pauses` is for a process whose worker the room will need again. It waits while the
        room is paused and, if there is an `on_question`, while the room waits for an approval.
        """
        after = self._cursor if self._callbacks.on_event else requests.END_OF_LOG
        try:
            async with aclosing(self._client.watch(self.id, after)) as updates:
                while True:
                    update = await anext(updates)
                    if not isinstance(update, RoomStatus):
                        self._report(update)
                    elif update.status != "running":
                        if result := await self._handle_stop(through_pauses=through_pauses):
                            return result
                    elif worker:
                        await self._host(worker)
                    elif until_vacant and update.vacant:
                        return await self.result()
        finally:
            self._client.stop_hosting(self.id)

    def _report(self, update: Event | Delta) -> None:
        if isinstance(update, Event):
            if update.seq <= self._cursor:
                return
            self._cursor = update.seq
        if self._callbacks.on_event:
            self._callbacks.on_event(update)

    async def _host(self, worker: AssignmentHandler) -> None:
        """Ask for the room's work. The hub forgets who takes it whenever the room stops."""
        # A child room goes with the work above it, so it has no host of its own to compete with.
        must_claim = self._must_claim and not self._child_resume
        self._must_claim = True
        if not must_claim or await self._client.hub.request(requests.Claim(room=self.id)):
            await self._client.host(self.id, worker)

    async def _handle_stop(self, *, through_pauses: bool) -> Result | None:
        """Return the result if it ends the following. Otherwise do what lets the room run on."""
        self._must_claim = True
        self._client.run_deferred(self.id)
        result = await self.result()
        if result.status == "running":
            return None
        if self._callbacks.on_event:  # the result may be ahead of the watch
            missed = requests.ReadEvents(room=self.id, after=self._cursor)
            for event in await self._client.hub.request(missed):
                self._report(event)

        if result.awaits_others:
            stays = through_pauses and (result.paused or self._callbacks.on_question)
            return None if stays or self._child_resume else result

        # A child room that has had its approval waits with no question, only to be resumed.
        only_needs_resume = (
            self._child_resume and result.status == "waiting" and not result.questions
        )
        if not only_needs_resume and not await self._answer_question(result):
            return result
        if self._child_resume:
            await self._request_unless_ended(self._child_resume)
        return None

    async def _answer_question(self, result: Result) -> bool:
        """Put the oldest question to `on_question`, and return whether that gave a reply."""
        if not (self._callbacks.on_question and result.questions):
            return False
        question = result.questions[0]
        text = self._held_replies.pop(question.number, None)
        if text is None:
            text = await call_user_function(self._callbacks.on_question, question)
        if text is None:
            return False
        reply = requests.Reply(room=self.id, question=question.number, text=text)
        try:
            await self._request_unless_ended(reply)
        except Refusal as refusal:
            now = await self.result()
            was_paused = refusal.code == "stale" and now.status in ("running", "waiting")
            if not (now.paused or was_paused):
                raise
            self._held_replies[question.number] = text
        return True

    async def _request_unless_ended(self, request: requests.Reply | requests.Resume) -> None:
        """Make the request, and ignore its refusal if the room has meanwhile ended for good."""
        try:
            await self._client.hub.request(request)
        except Refusal as refusal:
            if refusal.code != "stale" or (await self.result()).status not in FINAL_ENDINGS:
                raise
