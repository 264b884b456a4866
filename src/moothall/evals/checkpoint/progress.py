"""Record how far an unfinished eval has got, so that the same command can resume it.

The file only names rooms, whose logs hold all else. Its first line has the format, `fresh` or
`usual`, and a random id of the run. Each further line is `opened|ended|lost TRIAL ROOM`.
"""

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
    """The rooms of one eval's trials. It starts anew if the code behind them has changed."""

    def __init__(
        self, identity: str, team: LoadedTeam, tracker: FileTracker, *, afresh: bool
    ) -> None:
        self._path = Settings().home / "evals" / identity[:32]
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.provenance = Provenance(self._path.with_suffix(".code"), team, tracker)
        saved = "" if afresh else self._read()
        change = self.provenance.find_change() if "\nopened " in saved else None
        if change:
            log.warning("%s has changed, so the unfinished eval starts anew.", change)
            saved = ""
        if not saved:
            saved = f"{_FORMAT} {'fresh' if afresh else 'usual'} {secrets.token_hex(8)}\n"
            self._path.write_text(saved, "ascii")
        self.provenance.begin(anew="\nopened " not in saved)

        _, *header = saved.partition("\n")[0].split()
        self.is_fresh = header[0] == "fresh"
        """The eval was begun with `--fresh`, which holds when it is resumed too."""
        self._run_id = header[-1]
        self.opened: dict[str, str] = {}
        """By trial, its room."""
        self.ended: set[str] = set()
        """The trials whose rooms have ended, and get no second chance."""
        self._losses: Counter[str] = Counter()
        for entry in re.findall(r"(?m)^(opened|ended|lost) (\S+) (\w{16})$", saved):
            self._apply(*entry)

    def room_key(self, trial: str) -> str:
        """Return a key that names the trial's room, and no room of an earlier run."""
        return f"{self._run_id}/{trial}/{self._losses[trial]}"

    def mark_opened(self, trial: str, room: str) -> None:
        """Record the trial's room. Call it at each event, as further files may have been used."""
        self.provenance.update()
        if trial not in self.opened:
            self._append("opened", trial, room)

    def mark_ended(self, trial: str) -> None:
        if trial not in self.ended:
            self._append("ended", trial, self.opened[trial])

    def mark_lost(self, trial: str) -> None:
        """Record that the trial's room has been erased or deleted, so that it gets a new one."""
        self._append("lost", trial, self.opened[trial])

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
        self.provenance.delete()

    def _read(self) -> str:
        """Return the file's text, or nothing if it lacks a whole first line."""
        saved = self._path.read_text("latin-1") if self._path.exists() else ""
        if not re.match(r"\S+ .+\n", saved):
            return ""
        require_format(self._path, saved.split()[0], _FORMAT)
        return saved

    def _append(self, what: str, trial: str, room: str) -> None:
        with self._path.open("a", encoding="ascii") as file:
            print(what, trial, room, file=file)
        self._apply(what, trial, room)

    def _apply(self, what: str, trial: str, room: str) -> None:
        self.opened[trial] = room
        if what == "ended":
            self.ended.add(trial)
        elif what == "lost":
            del self.opened[trial]
            self.ended.discard(trial)
            self._losses[trial] += 1
