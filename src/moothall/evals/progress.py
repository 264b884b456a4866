"""Where an unfinished eval has got to. The file only names rooms, and they hold all else."""

import re
import secrets

from moothall.settings import Settings


class Progress:
    def __init__(self, identity: str, *, afresh: bool) -> None:
        self._path = Settings().home / "evals" / identity[:32]
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved = "" if afresh or not self._path.exists() else self._path.read_text("latin-1")
        if not re.match(r"run \w{16}\n", saved):
            self._path.write_text(saved := f"run {secrets.token_hex(8)}\n", "ascii")
        self.run: str = saved.split()[1]
        """Tells this run's rooms from those of an earlier one."""
        self.opened: dict[str, str] = dict(re.findall(r"opened (\S+) (\w{16})\n", saved))
        """The room of each trial."""
        self.ended: set[str] = set(re.findall(r"ended (\S+)\n", saved)) & set(self.opened)

    def open(self, trial: str, room: str) -> None:
        if trial not in self.opened:
            self.opened[trial] = room
            self._add(f"opened {trial} {room}")

    def end(self, trial: str) -> None:
        if trial not in self.ended:
            self.ended.add(trial)
            self._add(f"ended {trial}")

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _add(self, line: str) -> None:
        with self._path.open("a", encoding="ascii") as file:
            print(line, file=file)
