"""Make a new room's workspace from a folder, an earlier room's result, or a parent's copy."""

import logging
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path

from moothall.client.client import Client
from moothall.client.room_log import DeliveredPatch, RoomLog
from moothall.client.snapshots import download_snapshot, upload_snapshot
from moothall.config.environment import Settings
from moothall.errors import Refusal, SetupError
from moothall.formats.text import replace_surrogates
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.work.workspace import Snapshot
from moothall.rules.state.room import Room
from moothall.runtime.context import WorkContext
from moothall.teams.run.options import RunOptions, list_files
from moothall.threads import run_in_thread
from moothall.workspace.listing import list_project, outer_ignore_rules
from moothall.workspace.patches import split_by_file
from moothall.workspace.repository import Repository


@dataclass(frozen=True)
class NewWorkspace:
    """What a request to open a room says of its workspace, and the repository behind that."""

    project: Path | None
    """The user's folder, in which the project's packages may be installed."""
    snapshot: Snapshot | None = None
    repository: Repository | None = None

    @property
    def project_name(self) -> str | None:
        return replace_surrogates(str(self.project)) if self.project else None

    async def upload(self, hub: Link, room: str) -> None:
        """Send whatever the room lacks of the snapshot. A room that cannot take it is cancelled."""
        if self.repository is None:
            return
        state = (await RoomLog.read(hub, room)).state
        try:
            await upload_snapshot(hub, room, self.repository, state.missing_parts)
        except Refusal as refusal:
            if refusal.code == "limit":  # so the room could never begin
                await hub.request(requests.Cancel(room=room))
            raise


@asynccontextmanager
async def open_workspace(
    client: Client, options: RunOptions, earlier: RoomLog | None, parent: WorkContext | None = None
) -> AsyncIterator[NewWorkspace]:
    """Yield the workspace for a room that follows `earlier`, or is a child of that work."""
    hub = client.hub
    given = options.get("workspace")
    folder = None if given is None else _require_folder(given)
    earlier_project = own_project(client, earlier.state) if earlier else None
    tests_may_change = options.get("allow_test_changes", False)
    carried: list[DeliveredPatch] = []
    patch = b""
    if parent and parent.copy and parent.brief.workspace and folder == parent.copy.path:
        # Its author could have written the copy's own `.git`, so that must not list the files.
        paths = await run_in_thread(parent.copy.paths)
        repository = await run_in_thread(Repository.of_folder, parent.copy.path, paths)
        tests_may_change |= parent.brief.workspace.tests_may_change
        folder = parent.resources.project
        repository.ignored = parent.brief.workspace.ignored
    elif folder:
        repository = await run_in_thread(_snapshot_folder, folder)
        carried = await earlier.fetch_changes(hub) if earlier else []
    elif earlier and earlier.state.workspace:
        repository = await download_snapshot(hub, earlier.room, earlier.require_snapshot())
        folder = earlier_project
        patch = await earlier.fetch_patch(hub)
    elif tests_may_change:
        raise SetupError("Changes to tests can be allowed only in a workspace. Give one.")
    else:
        yield NewWorkspace(_attached_folder(options) or earlier_project)
        return

    with repository:
        if patch:
            await run_in_thread(repository.advance, patch)
        await run_in_thread(_add_missing_changes, repository, carried)
        snapshot = await run_in_thread(repository.describe, tests_may_change)
        yield NewWorkspace(folder, snapshot, repository)


async def finish_upload(hub: Link, room: str, state: Room) -> None:
    """Send the rest of a snapshot whose upload was cut off, from the same folder."""
    if state.missing_parts:
        folder = _require_folder(state.project or ".")
        with await run_in_thread(_snapshot_folder, folder) as repository:
            await upload_snapshot(hub, room, repository, state.missing_parts)


def own_project(client: Client, state: Room) -> Path | None:
    """Return a room's folder, if it is on this machine. Another asker's path is never trusted."""
    if state.project is None or state.asker != client.welcome.name:
        return None
    return Path(state.project) if Path(state.project).is_dir() else None


def _snapshot_folder(folder: Path) -> Repository:
    paths = _without_own_files(folder, list_project(folder))
    ignored = outer_ignore_rules(folder)
    repository = Repository.of_folder(folder, paths)
    repository.ignored = ignored
    return repository


def _without_own_files(folder: Path, paths: Sequence[str]) -> Iterable[str]:
    """Leave out Moothall's home, with its store and its keys, if that lies within the folder."""
    home = Settings().home.resolve()
    if not home.is_relative_to(folder):
        return paths
    return (path for path in paths if not (folder / path).is_relative_to(home))


def _add_missing_changes(repository: Repository, changes: Sequence[DeliveredPatch]) -> None:
    """Add those of the earlier rooms' changes that the user has not applied to the folder."""
    newest_first = reversed(changes)
    missing = takewhile(lambda each: not repository.takes(each.patch, reverse=True), newest_first)
    for log, patch in reversed(list(missing)):
        if repository.takes(patch):
            repository.advance(patch)
        elif any(map(repository.takes, split_by_file(patch))):
            raise SetupError(
                f"Your folder lacks a part of the change of room {log.room}, and the rest does not "
                "fit it. Leave out --workspace to go on from that room, or leave out --after."
            )
        else:
            logging.getLogger("moothall").warning(
                "You have edited all that room %s changed, so your version stands.", log.room
            )


def _require_folder(given: str | PathLike[str]) -> Path:
    folder = Path(given).expanduser().resolve()
    if not folder.is_dir():
        raise SetupError(f"The workspace {given} is no folder. Give your project's folder.")
    return folder


def _attached_folder(options: RunOptions) -> Path | None:
    """Return the folder among the attached files, if there is just one."""
    paths = (Path(file) for file in list_files(options) if isinstance(file, str | PathLike))
    folders = [path.resolve() for path in paths if path.is_dir()]
    return folders[0] if len(folders) == 1 else None
