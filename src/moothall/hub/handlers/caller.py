"""Who is asking. It comes from the connection, and never from a message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.dispatcher import WorkerLink
from moothall.hub.hub import Hub
from moothall.hub.rooms.live_room import LiveRoom
from moothall.hub.links.watches import Watches
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.content import Artifact
from moothall.rules.views.readers import Reader


@dataclass(frozen=True)
class Caller:
    hub: Hub
    principal: Principal
    worker: WorkerLink
    watches: Watches

    async def visit(self, room_id: str) -> tuple[LiveRoom, Reader]:
        """The room as it stands, and what the caller may see of it."""
        room = self.hub.room(room_id)
        await room.catch_up()
        return room, self.principal.reader_for(room)

    async def leased(self, lease: Lease) -> tuple[LiveRoom, tuple[int, int, str]]:
        """The room, and the lease as the rules take it."""
        await self.hub.look_up_lease(lease)
        room = self.hub.room(lease.room)
        # A room with a live lease is in memory. Of any other, the caller learns nothing.
        if not self.hub.dispatcher.is_driving(room):
            raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
        return room, (lease.work, lease.fence, self.worker.holder)

    def attach_contents(
        self, artifacts: Iterable[Artifact], blobs: Sequence[bytes]
    ) -> list[Artifact]:
        # Naming a digest is not enough: that would let a member read a file by guessing its hash.
        contents, limits = {sha256(blob): blob for blob in blobs}, self.hub.limits
        whole = []
        for artifact in artifacts:
            if self.principal.token and artifact.size > limits.artifact_mb * MB:
                raise limits.refusal("artifact_mb", f"Make {artifact.name} smaller.")
            if (content := contents.get(artifact.digest)) is None or len(content) != artifact.size:
                raise Refusal("invalid", f"The content of {artifact.name} must be sent along.")
            whole.append(artifact.with_content(content))
        return whole
