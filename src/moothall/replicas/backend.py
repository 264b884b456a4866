"""Handle the requests that one gateway passes on, as if its clients were linked here."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from moothall.hub import handlers
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.handlers.registry import parse_request
from moothall.hub.hub import Hub
from moothall.hub.links.outbox import Outbox
from moothall.hub.links.watches import Watches
from moothall.hub.refusals import as_refused
from moothall.protocol import requests
from moothall.protocol.link import notices
from moothall.protocol.link.frames import Encoded
from moothall.replicas import messages
from moothall.replicas.borrower import Borrower, Loan
from moothall.replicas.messages import Call, Ended, Moved, Reply, Send
from moothall.replicas.ownership import Ownership
from moothall.threads import spawn_task


@dataclass
class _StandingCall:
    top_room: str
    task: asyncio.Task[None] = field(init=False)
    may_send: asyncio.Event = field(default_factory=asyncio.Event)


class Backend:
    """This replica's end of the channel from one gateway."""

    def __init__(self, hub: Hub, ownership: Ownership, borrower: Borrower, send: Send) -> None:
        self._hub = hub
        self._ownership = ownership
        self._borrower = borrower
        self._send = send
        self._callers: dict[int, handlers.Caller] = {}
        """By link."""
        self._loans: dict[int, Loan] = {}
        """By offer."""
        self._standing: dict[int, _StandingCall] = {}
        self._answering: set[asyncio.Task[bool]] = set()

    def receive(self, message: messages.ToBackend) -> None:
        match message:
            case Call():
                self._start_call(message)
            case messages.More() if message.call in self._standing:
                self._standing[message.call].may_send.set()
            case messages.Abandon() if message.call in self._standing:
                self._standing.pop(message.call).task.cancel()
            case messages.Attach():
                self._callers[message.link] = self._caller_for(message)
            case messages.Detach():
                self._hub.dispatcher.workers.disconnect(self._callers.pop(message.link).worker)
            case messages.Offer():
                worker = self._callers[message.link].worker
                if loan := self._borrower.open(message, worker, self._send):
                    self._loans[message.offer] = loan
            case messages.Withdraw() if message.offer in self._loans:
                self._borrower.close(self._loans.pop(message.offer))
            case messages.Lend() if message.offer in self._loans:
                self._borrower.borrow(self._loans[message.offer], message)
            case messages.Recall() if message.offer in self._loans:
                self._borrower.recall(self._loans[message.offer])

    def hand_over(self) -> None:
        """End the standing calls of the rooms that are no longer this replica's."""
        for number, standing in list(self._standing.items()):
            if not self._ownership.owns(standing.top_room):
                self._standing.pop(number).task.cancel()
                self._send(Moved(number))

    def announce_stop(self, room: str) -> None:
        self._send(messages.RoomOver(room))

    def close(self) -> None:
        for standing in self._standing.values():
            standing.task.cancel()
        for loan in self._loans.values():
            self._borrower.close(loan)
        for caller in self._callers.values():
            self._hub.dispatcher.workers.disconnect(caller.worker)

    def _caller_for(self, link: messages.Attach) -> handlers.Caller:
        def hang_up() -> None:
            self._hub.dispatcher.workers.disconnect(worker)
            self._send(messages.HangUp(link.link))

        principal = Principal(link.name, link.role, link.token, link.use)
        worker = WorkerLink(link.holder, partial(self._tell, link.link), hang_up, link.opened)
        return handlers.Caller(self._hub, principal, worker)

    def _tell(self, link: int, notice: notices.Notice) -> None:
        if isinstance(notice, notices.Assignment):
            room = notice.lease.room
            top_room = self._ownership.known_top(room)
            self._send(messages.Assigned(link, room, top_room, notice.known > 0, notice))
        elif not isinstance(notice, notices.Over):  # see `announce_stop`
            self._send(messages.Told(link, notice))

    def _start_call(self, call: Call) -> None:
        if self._has_moved(call):
            self._send(Moved(call.call))
            return
        caller = self._callers[call.link]
        try:
            given = call.request
            request = parse_request(given.json) if isinstance(given, Encoded) else given
        except ValidationError as error:  # from a newer replica
            self._send(Reply(call.call, as_refused(error)))
            return
        if isinstance(request, requests.Watch | requests.Host) and not request.stop:
            assert call.top_room is not None
            standing = self._standing[call.call] = _StandingCall(call.top_room)
            standing.task = asyncio.create_task(self._stand(call, caller, request))
            standing.task.add_done_callback(lambda _: self._standing.pop(call.call, None))
        else:
            spawn_task(self._answering, self._answer(call, caller, request))

    def _has_moved(self, call: Call) -> bool:
        return call.top_room is not None and not self._ownership.owns(call.top_room)

    async def _answer(self, call: Call, caller: handlers.Caller, request: Any) -> bool:
        """Send the reply, and return whether the request was granted."""
        try:
            value = await handlers.handle(caller, request)
            answer = None if value is None else notices.Granted(id=call.call, value=value)
            self._send(Reply(call.call, answer))
        except Exception as error:
            # A room that has just moved has no leases here, so the refusal would be wrong.
            refused = Reply(call.call, as_refused(error))
            self._send(Moved(call.call) if self._has_moved(call) else refused)
            return False
        return True

    async def _stand(
        self, call: Call, caller: handlers.Caller, request: requests.Watch | requests.Host
    ) -> None:
        if isinstance(request, requests.Watch):
            await self._watch(call, caller, request)
        elif await self._answer(call, caller, request):
            await self._hub.dispatcher.wait_while_driving(request.room)
        self._send(Ended(call.call))

    async def _watch(self, call: Call, caller: handlers.Caller, request: requests.Watch) -> None:
        """Send the watch's notices in batches, each once the client has read the last."""
        hub = self._hub
        outbox = Outbox()
        watches = Watches(hub.rooms, hub.presence, caller.principal, caller.worker.holder, outbox)
        may_send = self._standing[call.call].may_send
        cursor = request.after
        try:
            if not await self._answer(call, replace(caller, watches=watches), request):
                return
            if request.persistent:  # the room's last owner may have known it as the asker's process
                hub.presence.note_link(caller.worker)
            while True:
                batch = await outbox.get_all()
                events = [each.event for each in batch if isinstance(each, notices.Logged)]
                cursor = events[-1].seq if events else cursor
                self._send(messages.Notices(call.call, batch, cursor))
                if isinstance(batch[-1], notices.Watched | notices.Interrupted):
                    return
                await may_send.wait()
                may_send.clear()
        finally:
            watches.stop_all()
