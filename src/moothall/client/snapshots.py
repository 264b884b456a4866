"""Send a workspace's snapshot to its room, and fetch it again, one part at a time."""

import asyncio
from collections.abc import Collection, Iterator

from moothall.client.artifacts import fetch_artifacts
from moothall.errors import SetupError
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.workspace import Snapshot
from moothall.threads import run_in_thread, run_on_loop
from moothall.workspace.repository import Repository


async def upload_snapshot(
    hub: Link, room: str, repository: Repository, missing: Collection[str]
) -> None:
    """Send the parts with these digests, or raise SetupError if the repository lacks one."""
    remaining = set(missing)
    parts = repository.parts()
    while remaining:
        part = await run_in_thread(next, parts, None)
        if part is None:
            raise SetupError(
                f"Room {room} was cut off while it stored its workspace, and the files have "
                "changed since. Start a new one."
            )
        if part.digest in remaining:
            await hub.request(requests.Upload(room=room, part=part, blobs=(part.content,)))
            remaining.remove(part.digest)


async def download_snapshot(hub: Link, room: str, snapshot: Snapshot) -> Repository:
    """Return a new repository with the room's starting tree."""
    loop = asyncio.get_running_loop()

    def fetch_parts() -> Iterator[Artifact]:
        for part in snapshot.parts:
            yield from run_on_loop(loop, fetch_artifacts(hub, room, [part]))

    return await run_in_thread(Repository.of_parts, snapshot, fetch_parts())
