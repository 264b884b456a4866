"""Record the code and data behind an unfinished eval, and find out whether they have changed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moothall.evals.checkpoint.file_tracker import FileTracker
from moothall.protocol.values import digest_of
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.version import user_files
from moothall.teams.version.inventory import Inventory


class Provenance:
    """A file beside the eval's progress, whose lines are JSON lists: [kind, name, digest]."""

    def __init__(self, path: Path, team: LoadedTeam, tracker: FileTracker) -> None:
        self._path = path
        self._team = team
        self._tracker = tracker
        self._inventory = Inventory(team)
        self._software = digest_of(user_files.installed_software())
        self._known: set[tuple[str, Path]] = set()

    def find_change(self) -> str | None:
        """Name something that has changed since the eval's rooms were opened, or return None."""
        saved = self._load()
        if self._software not in saved["software"].values():
            return "Moothall or an installed package"
        # What the team's own code writes is its state or its output, and not a part of it.
        for name, digest in saved["used"].items():
            if name not in saved["written"] and user_files.file_digest(Path(name)) != digest:
                return name
        for path in sorted(self._inventory.files):
            if str(path) not in saved["used"] and str(path) not in saved["written"]:
                return str(path)
        if self._inventory.digest not in saved["values"]:
            return "A function of the team, or a value that one holds,"
        return None

    def begin(self, *, anew: bool) -> None:
        """Record the software, the team's values and its files. `anew` drops earlier records."""
        if anew:
            self.delete()
        self._append([("software", "", self._software), ("values", self._inventory.digest, "")])
        self._append_files("used", self._inventory.files)
        self.update()

    def update(self) -> None:
        """Record the files that have been used since the last call."""
        used, written = self._tracker.take_new_files()
        self._append_files("written", written)
        self._append_files("used", [path for path in used if path.exists()])

    def save_current_values(self) -> None:
        """Accept the values that agents have come to hold, so that this process can resume."""
        if self._path.exists():
            self.update()
            self._append([("values", Inventory(self._team).digest, "")])

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    def _append_files(self, kind: str, paths: Iterable[Path]) -> None:
        new = {path for path in paths if (kind, path) not in self._known}
        self._known |= {(kind, path) for path in new}
        digests = {path: user_files.file_digest(path) if kind == "used" else "" for path in new}
        self._append([(kind, str(path), digest) for path, digest in digests.items()])

    def _append(self, entries: list[tuple[str, str, str]]) -> None:
        if entries:
            with self._path.open("a", encoding="ascii") as file:
                file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

    def _load(self) -> dict[str, dict[str, str]]:
        saved: dict[str, dict[str, str]] = {"software": {}, "values": {}, "used": {}, "written": {}}
        lines = self._path.read_text("latin-1").split("\n") if self._path.exists() else []
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a crash may have cut it short
                kind, name, digest = json.loads(line)
                saved[kind].setdefault(name, digest)
        return saved
