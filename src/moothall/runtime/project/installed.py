"""Link a copy, for one run, to what git ignores and its code needs: packages and build products."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from moothall.workspace.working_copy import WorkingCopy

_BUILD_PRODUCT = re.compile(r"_*version_*\.py|.+\.(?:so(?:\.\d+)*|dylib|node|mo|egg-info)")
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")
"""Folders in node_modules that tools write to."""


def find_installed(
    paths: Collection[str], project: Path | None, packages: Iterable[Path], roots: Iterable[str]
) -> dict[str, Path]:
    """Return what a repository with these files lacks, by the name that it needs it under.

    Build products come from the user's folder, or else from the project's installed package.
    """
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents[:1]}
    found: dict[str, Path] = {}
    for installed in packages:
        for root in roots:
            for folder in folders:
                if folder != root and PurePosixPath(folder).is_relative_to(root):
                    source = installed / PurePosixPath(folder).relative_to(root)
                    found |= _products_in(source, folder)
    if project:
        for folder in {*folders, *roots}:
            found |= _products_in(project / folder, folder)
            modules = (project / folder / "node_modules").resolve()
            if modules.name == "node_modules" and modules.is_dir():
                found[str(PurePosixPath(folder, "node_modules"))] = modules
    return {name: source for name, source in found.items() if name not in paths}


def _products_in(source: Path, folder: str) -> dict[str, Path]:
    with suppress(OSError), os.scandir(source) as entries:
        return {
            str(PurePosixPath(folder, entry.name)): Path(entry.path)
            for entry in entries
            if _BUILD_PRODUCT.fullmatch(entry.name) and not entry.is_symlink()
        }
    return {}


class Links:
    """The links of one run. A folder is a real one that holds links, so git goes on ignoring it."""

    def __init__(self, copy: WorkingCopy, project: Path | None) -> None:
        self._copy = copy
        self._project = project
        self._names: list[str] = []

    def add(self, sources: Mapping[str, Path]) -> None:
        """Link to each source under its name, unless the copy has something there."""
        for name, source in sources.items():
            path = self._locate(name)
            if path is None or os.path.lexists(path):
                continue
            self._names.append(name)
            if source.is_dir():
                self._mirror(source, path)
                (path / ".gitignore").write_text("*\n")
            else:
                path.symlink_to(source)

    def remove_later(self, names: Iterable[str]) -> None:
        """Have `remove` take these away too, if the run makes them."""
        self._names += [name for name in names if not os.path.lexists(self._copy.path / name)]

    def remove(self) -> None:
        for path in filter(None, map(self._locate, self._names)):
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()

    def _locate(self, name: str) -> Path | None:
        """Return the path, or None if its folder has gone or has become a link."""
        path = self._copy.path.resolve() / name
        return path if path.parent.resolve() == path.parent and path.parent.is_dir() else None

    def _mirror(self, source: Path, folder: Path) -> None:
        folder.mkdir()
        for entry in source.iterdir():
            if entry.name in (*_CACHES, ".gitignore"):
                continue
            if entry.name.startswith("@") and entry.is_dir() and not entry.is_symlink():
                self._mirror(entry, folder / entry.name)
            else:
                (folder / entry.name).symlink_to(self._target_for(entry))

    def _target_for(self, entry: Path) -> Path:
        """Return the entry, or the copy's folder if it is a link to a package of the project's."""
        if self._project and entry.is_symlink():
            real = entry.resolve()
            if real.is_relative_to(self._project) and "node_modules" not in real.parts:
                return self._copy.path / real.relative_to(self._project)
        return entry


def find_programs() -> Iterator[Path]:
    """Yield the folders of Node.js and Go, which version managers install outside the system's."""
    for name, parts in (("node", ("bin", "lib")), ("go", (".",))):
        if found := shutil.which(name):
            prefix = Path(found).resolve().parent.parent
            is_its_own = (prefix / "include" / "node").is_dir() or (prefix / "pkg/tool").is_dir()
            if is_its_own and prefix != Path("/usr"):
                yield from (prefix / part for part in parts)
