"""Where an unfinished eval has got to. The file only names rooms, and they hold all else."""

import logging
import re
import secrets
from collections import Counter

from moothall.config.environment import Settings
from moothall.errors import require_format
from moothall.evals.checkpoint.file_tracker import FileTracker
from moothall.evals.checkpoint.provenance import Provenance
from moothall.teams.spec.loaded import LoadedTeam

log = logging.getLogger("moothall")

_FORMAT = "moothall-progress/1"


class Progress:
    def __init__(
        self, identity: str, team: LoadedTeam, watch: FileTracker, *, afresh: bool
    ) -> None:
        self._path = Settings().home / "evals" / identity[:32]
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved = "" if afresh or not self._path.exists() else self._path.read_text("latin-1")
        if not re.match(r"\S+ .+\n", saved):
            saved = ""
        if saved:
            require_format(self._path, saved.split()[0], _FORMAT)
        self.provenance = Provenance(self._path.with_suffix(".code"), team, watch)
        if "\nopened " in saved and (change := self.provenance.find_change()):
            log.warning("%s has changed, so the unfinished eval starts anew.", change)
            saved = ""
        anew = "\nopened " not in saved
        if not saved:
            saved = f"{_FORMAT} {'fresh' if afresh else 'usual'} {secrets.token_hex(8)}\n"
            self._path.write_text(saved, "ascii")
        self.provenance.begin(anew=anew)
        _, *header = saved.partition("\n")[0].split()
        self.is_fresh, self._run = header[0] == "fresh", header[-1]
        self.opened: dict[str, str] = {}
        """The room of each trial."""
        self.ended: set[str] = set()
        self._losses: Counter[str] = Counter()
        for entry in re.findall(r"(?m)^(opened|ended|lost) (\S+) (\w{16})$", saved):
            self._take(*entry)

    def room_key(self, trial: str) -> str:
        """It names the trial's room, and none of an earlier run."""
        return f"{self._run}/{trial}/{self._losses[trial]}"

    def mark_opened(self, trial: str, room: str) -> None:
        """Call it at each event, since the room may have come to rest on further files."""
        self.provenance.update()
        if trial not in self.opened:
            self._add("opened", trial, room)

    def mark_ended(self, trial: str) -> None:
        if trial not in self.ended:
            self._add("ended", trial, self.opened[trial])

    def mark_lost(self, trial: str) -> None:
        """Its room has been erased, or its store deleted."""
        self._add("lost", trial, self.opened[trial])

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
        self.provenance.delete()

    def _add(self, what: str, trial: str, room: str) -> None:
        with self._path.open("a", encoding="ascii") as file:
            print(what, trial, room, file=file)
        self._take(what, trial, room)

    def _take(self, what: str, trial: str, room: str) -> None:
        self.opened[trial] = room
        if what == "ended":
            self.ended.add(trial)
        elif what == "lost":
            del self.opened[trial]
            self.ended.discard(trial)
            self._losses[trial] += 1
