"""Who sent a request, and their way to its room. It comes from the link, never from a message."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.hub import Hub
from moothall.hub.links.watches import Watches
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.content import Artifact
from moothall.rules import commands
from moothall.rules.decide import require_lease, require_seated_lease
from moothall.rules.state.room import Job
from moothall.rules.views.readers import Reader


class LeaseClaim(NamedTuple):
    """The caller's claim to hold a lease, as the first fields of a `commands.LeaseCommand`."""

    work: int
    fence: int
    holder: str

    def require_held(self, room: LiveRoom) -> Job:
        """Return the work. Raise Refusal if the caller does not hold its lease."""
        return require_lease(room.state, commands.LeaseCommand(*self))

    def require_seated(self, room: LiveRoom) -> Job:
        """As `require_held`, and also refuse a member that has only been invited."""
        return require_seated_lease(room.state, commands.LeaseCommand(*self))


@dataclass(frozen=True)
class Caller:
    """The first argument of every handler."""

    hub: Hub
    principal: Principal
    worker: WorkerLink
    watches: Watches | None = None
    """Absent where a request to watch cannot come."""

    async def read_room(self, room_id: str) -> tuple[LiveRoom, Reader]:
        """Return the room as it stands, and the filter for what the caller may see of it."""
        room = await self.hub.rooms.load(room_id)
        return room, self.principal.reader_for(room)

    async def visible_room(self, room_id: str) -> LiveRoom:
        """Return the room as it stands. Raise Refusal if the caller may see nothing of it."""
        room, _ = await self.read_room(room_id)
        return room

    async def leased_room(self, lease: Lease) -> tuple[LiveRoom, LeaseClaim]:
        """Return the lease's room, and the claim to it for the rules to test."""
        await self.hub.follower.look_up_lease(lease)
        room = self.hub.rooms.get(lease.room)
        # A room with a live lease is being driven. Of any other, the caller learns nothing.
        if not self.hub.dispatcher.is_driving(room.id):
            raise Refusal("stale", f"You do not hold the lease on work {lease.work}.")
        return room, LeaseClaim(lease.work, lease.fence, self.worker.holder)

    def attach_contents(
        self, artifacts: Iterable[Artifact], blobs: Sequence[bytes]
    ) -> list[Artifact]:
        """Return the artifacts with their content. Refuse any that is too large or was not sent."""
        # Naming a digest is not enough: that would let a member read a file by guessing its hash.
        contents = {sha256(blob): blob for blob in blobs}
        limits = self.hub.limits
        attached = []
        for artifact in artifacts:
            if self.principal.token and artifact.size > limits.artifact_mb * MB:
                raise limits.refusal("artifact_mb", f"Make {artifact.name} smaller.")
            content = contents.get(artifact.digest)
            if content is None or len(content) != artifact.size:
                raise Refusal("invalid", f"The content of {artifact.name} must be sent along.")
            attached.append(artifact.with_content(content))
        return attached
