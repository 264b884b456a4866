"""Fetch a room's delivered change, verify it against the receipt, and plan to apply it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from moothall.client.address import HubAddress
from moothall.client.room_log import RoomLog
from moothall.client.snapshots import download_snapshot
from moothall.errors import SetupError
from moothall.protocol.log.receipts import Receipt
from moothall.protocol.log.verify import verify_delivery
from moothall.protocol.values import sha256
from moothall.protocol.work.workspace import PATCH_NAME
from moothall.teams.run.connect import connect
from moothall.teams.run.workspace import own_project
from moothall.workspace.apply import Application, plan_application


class DeliveredChange(NamedTuple):
    """What a room's change would do to a folder, and the verified receipts behind all of that."""

    receipts: list[Receipt]
    application: Application


@asynccontextmanager
async def open_delivered_change(
    room: str, folder: Path | None, address: HubAddress | None
) -> AsyncIterator[DeliveredChange]:
    """Yield the room's change to this folder, or by default to its own. Raise if it has none."""
    async with connect(address) as client:
        log = await RoomLog.read(client.hub, room)
        snapshot = log.require_snapshot()
        patch = await log.fetch_patch(client.hub)
        if log.state.status != "delivered":
            raise SetupError(f"Room {room} is {log.state.status}, so it has no change to apply.")
        if not (patch or snapshot.earlier_trees):
            raise SetupError(f"Room {room} changed no file, so there is nothing to apply.")
        hub_key = client.welcome.public_key
        own = [_verify(log, patch, hub_key)] if patch else []
        earlier = [each for each in await log.fetch_changes(client.hub) if each.log is not log]

        folder = (folder or own_project(client, log.state) or Path()).expanduser().resolve()
        if not folder.is_dir():
            raise SetupError(f"{folder} is no folder. Name your project's with --workspace.")
        repository = await download_snapshot(client.hub, room, snapshot)
    with repository, repository.working_copy(patch) as copy:
        application = plan_application(copy, snapshot.earlier_trees, folder)
        first = len(earlier) - application.earlier_changes
        if first < 0:
            raise SetupError(f"Room {room} follows one that cannot be verified. Start anew.")
        carried = [_verify(*change, hub_key) for change in earlier[first:]]
        yield DeliveredChange([*carried, *own], application)


def _verify(log: RoomLog, patch: bytes, hub_key: str) -> Receipt:
    found = verify_delivery(log.events, hub_key)
    if not found.intact:
        raise SetupError(f"Room {log.room} cannot be verified: {found.problem}. Do not apply it.")
    if found.receipt is None:
        raise SetupError(
            f"Nothing checked the change of room {log.room}. To take it all the same, save it with "
            f"`moothall resume {log.room} --out DIR`, and use `git apply`."
        )
    signed = {file.name: file.digest for file in found.receipt.artifacts}
    if signed.get(PATCH_NAME) != sha256(patch):
        raise SetupError(f"The patch is not what room {log.room} delivered. Do not apply it.")
    return found.receipt
