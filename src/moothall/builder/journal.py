"""Fold the builder's journal into its texts and its saved teams."""

from collections.abc import Callable
from dataclasses import dataclass, field

from moothall.errors import Refusal
from moothall.hub.logs.journal import Journal
from moothall.protocol.log import saved_teams as facts
from moothall.protocol.log.facts import Fact
from moothall.store.tables.logs import LogStore


@dataclass
class TeamRecord:
    """One saved team."""

    versions: list[facts.TeamSaved] = field(default_factory=list)
    cases: dict[str, facts.CaseSaved] = field(default_factory=dict)
    """By room."""
    runs: dict[int, dict[str, str]] = field(default_factory=dict)
    """By version, the room of each case in its last run."""

    def version(self, number: int) -> facts.TeamSaved:
        for version in self.versions:
            if version.number == number:
                return version
        newest = self.versions[-1].number
        raise Refusal("unknown", f"The team has no version {number}. Its newest is {newest}.")


class SavedTeams:
    """All texts and teams of one hub, as far as this process has read their journal."""

    def __init__(self, logs: LogStore) -> None:
        self.texts: dict[str, str] = {}
        """By source. They outlast their teams, since a room keeps its version."""
        self.teams: dict[str, TeamRecord] = {}
        self.last_numbers: dict[str, int] = {}
        """By handle. They outlast a deletion, so that no editor takes a new version for an old."""
        self._journal = Journal(facts.SAVED_TEAMS_LOG, logs, self._apply)

    def find(self, handle: str) -> TeamRecord:
        if handle not in self.teams:
            raise Refusal("unknown", f"No team is saved as {handle:.64}. Check the name.")
        return self.teams[handle]

    async def catch_up(self) -> None:
        await self._journal.catch_up()

    async def record(self, by: str, decide: Callable[[], Fact | None]) -> None:
        """Record the fact that `decide` returns for the latest state, if it returns one."""
        await self._journal.record(f"@{by}", decide)

    def _apply(self, fact: Fact) -> None:
        match fact:
            case facts.TeamWritten():
                self.texts[fact.source] = fact.text
            case facts.TeamSaved():
                self.teams.setdefault(fact.team, TeamRecord()).versions.append(fact)
                self.last_numbers[fact.team] = fact.number
            case facts.TeamDeleted():
                del self.teams[fact.team]
            case facts.CaseSaved():
                self.teams[fact.team].cases[fact.room] = fact
            case facts.CaseRemoved():
                del self.teams[fact.team].cases[fact.room]
            case facts.CasesRun():
                self.teams[fact.team].runs[fact.version] = fact.rooms
