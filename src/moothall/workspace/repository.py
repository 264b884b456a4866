"""`Repository`: a private git store that holds one snapshot, and lends working copies of it."""

import os
import secrets
import stat
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, Self

from moothall.errors import SetupError
from moothall.protocol.limits import MB
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.workspace import MAX_PARTS, PART_MB, Snapshot
from moothall.workspace.git import Git, GitError, find_git, join_paths, split_paths
from moothall.workspace.limits import require_within_limits
from moothall.workspace.scratch import ScratchFolder
from moothall.workspace.working_copy import WorkingCopy

_HASHING_PROCESSES = 4
"""For a large folder. It is fixed, so that the same files give the same parts on any machine."""


class Repository:
    """A starting tree in a temporary folder. Close it to remove that."""

    tree: str

    def __init__(self) -> None:
        find_git()
        self.cache: dict[Any, Any] = {}
        """What others have worked out about the starting tree, such as which tests fail."""
        self.earlier_trees: list[str] = []
        """The starting tree before each patch that `advance` has added."""
        self.ignored: Sequence[str] = ()
        """Patterns of files to leave out of drafts, besides those in the tree's own files."""
        self._scratch = ScratchFolder()
        self._git = Git.create(self._scratch.path / "store", self._scratch.path)
        self._idle_copies: list[WorkingCopy] = []
        self._unused_copy: WorkingCopy | None = None
        self._lock = threading.Lock()

    @classmethod
    def of_folder(cls, folder: Path, paths: Iterable[str]) -> Self:
        """Return a repository of those of these files that exist. The folder is only read."""
        sizes = _sizes_of(folder, paths)
        with cls._building() as repository:
            repository._add_files(folder, sizes)
        return repository

    @classmethod
    def of_files(cls, files: Mapping[str, bytes]) -> Self:
        """Return a repository of these contents, by their paths."""
        with cls._building() as repository:
            folder = repository._scratch.path / "files"
            folder.mkdir()
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            repository._add_files(folder, _sizes_of(folder, files))
        return repository

    @classmethod
    def of_parts(cls, snapshot: Snapshot, parts: Iterable[Artifact]) -> Self:
        """Return a snapshot's repository, from its parts with their content. Nothing is trusted."""
        with cls._building() as repository:
            packs: dict[str, Path] = {}
            for part in parts:
                name = part.name.partition("/")[0]
                pack = packs.setdefault(name, repository.objects / "pack" / f"{len(packs):03}.pack")
                with pack.open("ab") as file:
                    file.write(part.content)
            with ThreadPoolExecutor(_HASHING_PROCESSES) as threads:
                list(threads.map(repository._index_pack, packs.values()))
            repository.tree = snapshot.tree
            repository.ignored = snapshot.ignored
            repository.earlier_trees = list(snapshot.earlier_trees)
            repository._require_within_limits()
        return repository

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.remove()

    @property
    def objects(self) -> Path:
        """The folder from which git reads the starting tree, also in a working copy."""
        return self._git.folder / "objects"

    @cached_property
    def commit(self) -> str:
        """A commit of the starting tree."""
        return self._git.line("commit-tree", "-m", "The starting tree", self.tree)

    def paths(self) -> list[str]:
        """Return the paths of the starting tree's files."""
        return split_paths(self._git.run("ls-tree", "-rz", "--name-only", self.tree))

    def original(self, path: str) -> bytes | None:
        """Return a file's content in the starting tree, or None if it is not there."""
        try:
            return self._git.run("cat-file", "blob", f"{self.tree}:{path}")
        except GitError:
            return None

    def originals(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the contents of those of these files that the starting tree has."""
        wanted = set(paths)
        listing = split_paths(self._git.run("ls-tree", "-rz", self.tree))
        entries = (line.split("\t", 1) for line in listing)
        blobs = {path: details.split()[2] for details, path in entries if path in wanted}
        request = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        reply = BytesIO(self._git.run("cat-file", "--batch=%(objectsize)", stdin=request))
        contents = {}
        for path in blobs:
            contents[path] = reply.read(int(reply.readline()))
            reply.readline()
        return contents

    def parts(self) -> Iterator[Artifact]:
        """Yield the pieces from which `of_parts` makes this repository again, one at a time."""
        for number, pack in enumerate(sorted(self.objects.glob("pack/*.pack"))):
            with pack.open("rb") as file:
                while piece := file.read(PART_MB * MB):
                    name = f"{number}/{(file.tell() - 1) // (PART_MB * MB)}"
                    yield Artifact.of(name, piece, "application/octet-stream")

    def describe(self, tests_may_change: bool) -> Snapshot:
        """Return what a room is opened with. It names the parts, without their content."""
        parts = tuple(Artifact(**part.model_dump()) for part in self.parts())
        if len(parts) > MAX_PARTS:
            raise SetupError("Too many follow-ups have added to this workspace. Give its folder.")
        return Snapshot(
            tree=self.tree,
            tests_may_change=tests_may_change,
            parts=parts,
            earlier_trees=tuple(self.earlier_trees),
            ignored=tuple(self.ignored),
        )

    def takes(self, patch: bytes, *, reverse: bool = False) -> bool:
        """Whether the patch applies to the starting tree or, with `reverse`, is a part of it."""
        self._git.run("read-tree", self.tree)
        options = ("--reverse",) if reverse else ()
        try:
            self._git.run("apply", "--cached", "--check", "-C1", *options, stdin=patch)
        except GitError:
            return False
        return True

    def advance(self, patch: bytes) -> None:
        """Make the patch a part of the starting tree. This is for one that has lent no copy yet."""
        self._git.run("read-tree", self.tree)
        self._git.run("apply", "--cached", "-C1", stdin=patch)
        self.earlier_trees.append(self.tree)
        self._write_tree()

    def new_git(self, work_tree: Path) -> Git:
        """Return a git folder of its own for these files, which can read the starting tree."""
        git = Git.create(self._scratch.path / secrets.token_hex(8), work_tree, self.objects)
        rules = "".join(f"{rule}\n" for rule in self.ignored)
        (git.folder / "info" / "exclude").write_bytes(rules.encode())
        return git

    @contextmanager
    def working_copy(self, patch: bytes = b"") -> Iterator[WorkingCopy]:
        """Lend a copy of the starting tree with the patch applied, or raise BadPatch."""
        copy = self.take_copy()
        copy.apply(patch)
        yield copy
        self.give_back(copy)

    def take_copy(self) -> WorkingCopy:
        """Return a clean copy of the starting tree, which is a used one if any is idle."""
        with self._lock:
            commit = self.commit
            if unused := self._unused_copy:
                self._unused_copy = None
                return unused
            used = self._idle_copies.pop() if self._idle_copies else None
        if used:
            with suppress(GitError, OSError):  # its last user has left it beyond repair
                used.reset()
                return used
        # No patch can name this folder in a link, since nobody knows its name beforehand.
        path = self._scratch.path / f"copy-{secrets.token_hex(4)}"
        path.mkdir()
        copy = WorkingCopy(self, self.new_git(path), commit)
        copy.reset()
        return copy

    def prepare_copy(self) -> None:
        """Write out a copy ahead of time, so that whoever takes it need not wait."""
        self._unused_copy = self.take_copy()

    def give_back(self, copy: WorkingCopy) -> None:
        """Let the copy be lent again. Never give back one that may still be written to."""
        with self._lock:
            self._idle_copies.append(copy)

    @classmethod
    @contextmanager
    def _building(cls) -> Iterator[Self]:
        repository = cls()
        try:
            yield repository
        except BaseException:
            repository.close()
            raise

    def _add_files(self, folder: Path, sizes: Mapping[str, int]) -> None:
        git = Git(self._git.folder, folder)

        def add(share: Sequence[str]) -> bytes:
            index = f"index-{secrets.token_hex(8)}"
            # Git writes what it takes for large files straight into one pack.
            command = ("-c", "core.bigFileThreshold=1", "update-index", "--add", "-z", "--stdin")
            git.run(*command, stdin=join_paths(share), index=index)
            return git.run("ls-files", "--stage", "-z", index=index)

        paths = list(sizes)
        count = _HASHING_PROCESSES if sum(sizes.values()) > PART_MB * MB else 1
        step = len(paths) // count + 1
        shares = [paths[start : start + step] for start in range(0, len(paths), step)]
        with ThreadPoolExecutor(count) as threads:
            entries = b"".join(threads.map(add, shares))
        self._git.run("update-index", "-z", "--index-info", stdin=entries)
        self._write_tree()

    def _write_tree(self) -> None:
        """Take the index as the starting tree, and pack whatever of it is not in a pack yet."""
        self.tree = self._git.line("write-tree")
        pack = str(self.objects / "pack" / "pack")
        options = ("--quiet", "--revs", "--incremental", "--window=0")
        self._git.run("pack-objects", *options, pack, stdin=f"{self.tree}\n".encode())

    def _index_pack(self, pack: Path) -> None:
        self._git.run("index-pack", str(pack))

    def _require_within_limits(self) -> None:
        """Read the tree only as far as the limits, since a small pack can hold a vast one."""
        command = [find_git(), "ls-tree", "-r", "-t", "--long", self.tree]
        size = 0
        files = 0
        folders = 0
        with subprocess.Popen(
            command, env=self._git.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as listing:
            for line in listing.stdout or ():
                _mode, _kind, _id, length, _path = line.split(maxsplit=4)
                if length.isdigit():
                    files += 1
                    size += int(length)
                else:
                    folders += 1
                require_within_limits("The workspace", max(files, folders), size)
        if listing.returncode:
            raise SetupError("The workspace's snapshot lacks some of its files. Start a new room.")


def _sizes_of(folder: Path, paths: Iterable[str]) -> dict[str, int]:
    """Return the sizes of the files and links among these. Raise SetupError past the limits."""
    sizes: dict[str, int] = {}
    total = 0

    @cache
    def is_real(parent: str) -> bool:  # a tracked folder may have been replaced by a link
        return (folder / parent).resolve() == folder / parent

    for path in paths:
        try:
            status = os.lstat(f"{folder}/{path}")  # a Path for each would take five times as long
        except (FileNotFoundError, NotADirectoryError):
            continue
        is_storable = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
        if is_storable and is_real(path.rpartition("/")[0]):
            sizes[path] = status.st_size
            total += status.st_size
            require_within_limits(folder, len(sizes), total)
    return sizes
