"""The hub's end of one link. In process, it is also the client's end."""

import asyncio
import secrets
from collections.abc import Iterable, Sequence
from typing import Any, cast

from moothall.errors import Refusal, StoreError
from moothall.hub.dispatch import Seat
from moothall.hub.hub import Hub
from moothall.hub.room import LiveRoom
from moothall.protocol import link
from moothall.protocol.charter import Charter
from moothall.protocol.content import Artifact
from moothall.protocol.events import Reader
from moothall.protocol.export import export
from moothall.protocol.facts import artifacts_in
from moothall.protocol.link import R
from moothall.protocol.moves import Say
from moothall.protocol.values import sha256
from moothall.protocol.work import Lease
from moothall.rules import commands
from moothall.rules.decide import held_job
from moothall.rules.report import result_of

BACKLOG = 256
"""How many events and deltas may wait for a link to read them."""

ASKER = Reader(sees_all=True)


class Session:
    def __init__(self, hub: Hub, name: str) -> None:
        self._hub, self._name = hub, name
        self._outbox: asyncio.Queue[link.Notice] = asyncio.Queue()
        self._backlog = asyncio.Semaphore(BACKLOG)
        self._seat = Seat(f"{name}/{secrets.token_hex(8)}", self._outbox.put_nowait)
        self._watches: dict[str, asyncio.Task[None]] = {}

    async def request(self, request: link.Request[R]) -> R:
        return cast(R, await self._answer(request))

    async def receive(self) -> link.Notice:
        notice = await self._outbox.get()
        if isinstance(notice, link.Logged):
            self._backlog.release()
        return notice

    def close(self) -> None:
        for watch in self._watches.values():
            watch.cancel()

    async def _answer(self, request: link.Request[Any]) -> object:
        match request:
            case link.Open():
                await self._open(request)
            case link.Resume():
                charter = self._owned(request.charter)
                resume = commands.Resume(self._name, charter, request.budget, request.force)
                await (await self._room(request.room)).submit(resume)
            case link.Cancel():
                await (await self._room(request.room)).submit(commands.Cancel(self._name))
            case link.Host():
                self._hub.dispatcher.host(await self._room(request.room), self._seat)
            case link.Watch():
                watch = self._watch(await self._room(request.room), request.after)
                self._watches[request.room] = asyncio.create_task(watch)
            case link.Complete(lease=lease, move=move):
                _require_contents(() if isinstance(move, Say) else move.artifacts, request.blobs)
                complete = commands.Complete(*self._holding(lease), move)
                await self._hub.room(lease.room).submit(complete, request.blobs)
            case link.Drop(lease=lease):
                drop = commands.Drop(*self._holding(lease), request.cause, request.reason)
                await self._hub.room(lease.room).submit(drop)
            case link.Report(lease=lease):
                report = commands.Report(*self._holding(lease), request.call)
                await self._hub.room(lease.room).submit(report)
            case link.Stream():
                self._stream(request)
            case link.ReadResult():
                return result_of(await (await self._room(request.room)).events(ASKER))
            case link.ReadEvents():
                return await (await self._room(request.room)).events(ASKER)
            case link.ReadArtifact():
                return await (await self._room(request.room)).artifact(ASKER, request.digest)
            case link.Export():
                return await self._export(await self._room(request.room))
            case link.ListRooms():
                return await self._hub.logs.rooms(request.limit)
        return None

    async def _room(self, room_id: str) -> LiveRoom:
        room = self._hub.room(room_id)
        await room.catch_up()
        _ = room.state
        return room

    def _holding(self, lease: Lease) -> tuple[int, int, str]:
        return lease.work, lease.fence, self._seat.holder

    def _owned(self, charter: Charter) -> Charter:
        members = {
            handle: member.model_copy(update={"owner": self._name})
            for handle, member in charter.members.items()
        }
        return charter.model_copy(update={"members": members})

    async def _open(self, request: link.Open) -> None:
        _require_contents((i.artifact for i in request.inputs if i.artifact), request.blobs)
        opening = commands.Open(
            by=self._name,
            request=sha256(ascii(request.model_dump(exclude={"blobs"})).encode()),
            charter=self._owned(request.charter),
            asked=request.asked,
            inputs=request.inputs,
            recalled=request.recalled,
        )
        await self._hub.room(request.room).submit(opening, request.blobs)

    def _stream(self, request: link.Stream) -> None:
        room = self._hub.room(request.lease.room)
        job = held_job(room.state, commands.Leased(*self._holding(request.lease)))
        for listener in room.on_delta:
            listener(link.Delta(room=room.id, actor=job.member, text=request.text))

    async def _watch(self, room: LiveRoom, after: int) -> None:
        def pass_on(delta: link.Delta) -> None:
            if self._outbox.qsize() < BACKLOG:
                self._outbox.put_nowait(delta)

        room.on_delta.add(pass_on)
        try:
            async for event in room.follow(ASKER, after):
                await self._backlog.acquire()
                self._outbox.put_nowait(link.Logged(event=event))
        except StoreError as trouble:
            self._outbox.put_nowait(link.Stalled(room=room.id, reason=str(trouble)))
        finally:
            room.on_delta.discard(pass_on)

    async def _export(self, room: LiveRoom) -> list[str]:
        events = await room.events(ASKER)
        digests = dict.fromkeys(a.digest for event in events for a in artifacts_in(event.fact))
        blobs = {digest: await room.artifact(ASKER, digest) for digest in digests}
        return list(export(events, blobs, self._hub.signer))


def _require_contents(artifacts: Iterable[Artifact], blobs: Sequence[bytes]) -> None:
    # Naming a digest is not enough: that would let a member read a file by guessing its hash.
    sizes = {sha256(blob): len(blob) for blob in blobs}
    for artifact in artifacts:
        if sizes.get(artifact.digest) != artifact.size:
            raise Refusal("invalid", f"The content of {artifact.name} must be sent along with it.")
