"""The code and data behind an unfinished eval's rooms, kept in a file beside its progress."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moothall.evals.checkpoint import user_files
from moothall.evals.checkpoint.file_tracker import FileTracker
from moothall.evals.checkpoint.inventory import Inventory
from moothall.protocol.values import digest_of
from moothall.teams.spec.loaded import LoadedTeam


class Provenance:
    """Each line of the file is a JSON list: what kind of thing, its name, and its digest."""

    def __init__(self, path: Path, team: LoadedTeam, watch: FileTracker) -> None:
        self._path = path
        self._team = team
        self._watch = watch
        self._inventory = Inventory(team)
        self._software = digest_of(user_files.installed_software())
        self._known: set[tuple[str, Path]] = set()

    def find_change(self) -> str | None:
        """What has changed since the eval's earlier rooms were opened. None if nothing has."""
        saved = self._saved()
        if self._software not in saved["software"].values():
            return "Moothall or an installed package"
        # What the team's own code writes is its state or its output, and not a part of it.
        files = {name: was for name, was in saved["used"].items() if name not in saved["written"]}
        for name, was in files.items():
            if user_files.file_digest(Path(name)) != was:
                return name
        for path in sorted(self._inventory.files):
            if str(path) not in saved["used"] and str(path) not in saved["written"]:
                return str(path)
        if self._inventory.digest not in saved["values"]:
            return "A function of the team, or a value that one holds,"
        return None

    def begin(self, *, anew: bool) -> None:
        if anew:
            self.delete()
        self._add([("software", "", self._software), ("values", self._inventory.digest, "")])
        self._add_files("used", self._inventory.files)
        self.update()

    def update(self) -> None:
        """Take in the files that have been used since the last call."""
        used, written = self._watch.take_new_files()
        self._add_files("written", written)
        self._add_files("used", [path for path in used if path.is_file()])

    def save_current_values(self) -> None:
        """Agents may change their own values as they work, and be carried on in this process."""
        if self._path.exists():
            self.update()
            self._add([("values", Inventory(self._team).digest, "")])

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    def _add_files(self, kind: str, paths: Iterable[Path]) -> None:
        new = {path for path in paths if (kind, path) not in self._known}
        self._known |= {(kind, path) for path in new}
        digest = user_files.file_digest if kind == "used" else lambda path: ""
        self._add([(kind, str(path), digest(path)) for path in new])

    def _add(self, entries: list[tuple[str, str, str]]) -> None:
        if entries:
            with self._path.open("a", encoding="ascii") as file:
                file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

    def _saved(self) -> dict[str, dict[str, str]]:
        saved: dict[str, dict[str, str]] = {"software": {}, "values": {}, "used": {}, "written": {}}
        lines = self._path.read_text("latin-1").split("\n") if self._path.exists() else []
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a crash may have cut it short
                kind, name, digest = json.loads(line)
                saved[kind].setdefault(name, digest)
        return saved
