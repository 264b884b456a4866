"""Take the files that an asker has attached as a repository, and a draft's files as its change."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

from moothall.parsing.code.files import source_contents
from moothall.runtime.work import Work, askers_files
from moothall.threads import run_in_thread
from moothall.workspace.git import join_paths
from moothall.workspace.protection.paths import TestPaths
from moothall.workspace.repository import Repository
from moothall.workspace.working_copy import BadPatch, WorkingCopy


def attached_repository(work: Work, has_own_files: bool) -> dict[str, bytes]:
    """Return the attachments if they are a project, and not just material for the author."""
    names = {given.name for given in work.context.brief.inputs}
    files = {file.name: file.content for file in askers_files(work) if file.name in names}
    programs = source_contents({name: name for name in files})
    if programs and work.context.resources.project:
        return files
    tests = TestPaths(files)
    is_project = len(programs) > 1 or any(name in tests for name in programs)
    return files if is_project and not has_own_files else {}


def without_unused_alias(
    files: Mapping[str, bytes], main_file: str, attached: Mapping[str, bytes], command: str
) -> dict[str, bytes]:
    """Drop the main file if it only repeats another, and nothing knows it by that name."""
    others = {name: content for name, content in files.items() if name != main_file}
    stem = PurePosixPath(main_file).stem.encode()
    is_known = any(stem in text for text in (command.encode(), *attached.values()))
    is_alias = files.get(main_file) in others.values()
    return others if is_alias and not is_known else dict(files)


@asynccontextmanager
async def copy_with_draft(
    attached: Mapping[str, bytes], files: Mapping[str, bytes]
) -> AsyncIterator[WorkingCopy]:
    """Yield a copy of the attachments with the draft's files in it, or raise BadPatch."""
    with await run_in_thread(Repository.of_files, attached) as repository:
        copy = await run_in_thread(repository.take_copy)
        await run_in_thread(_write_all, copy, files)
        yield copy


def _write_all(copy: WorkingCopy, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        try:
            copy.write(name, content)
        except (ValueError, OSError):
            raise BadPatch(f"{name} cannot be a file of this project. Give another path.") from None
    # All of them are delivered, so none may go unchecked for being in a .gitignore.
    copy.git.run("update-index", "--add", "-z", "--stdin", stdin=join_paths(files))
