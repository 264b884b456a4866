"""The hub's studies: the fold of a log of their own."""

from collections.abc import Callable, Collection

from moothall.hub.logs.journal import Journal
from moothall.protocol.log.facts import Fact
from moothall.protocol.log.oversight import Expunged
from moothall.protocol.log.studies import Labelled, Planned, Shelved, Wrote
from moothall.protocol.team.cards import HUB
from moothall.rules.governance.erasure import plan_without
from moothall.rules.studies import Study
from moothall.store.tables.logs import LogStore

LOG = "hub:studies"


class Studies:
    def __init__(self, logs: LogStore) -> None:
        self._journal = Journal(LOG, logs, self._apply)
        self.open: dict[str, Study] = {}
        self.shelved: set[str] = set()

    async def catch_up(self) -> None:
        await self._journal.catch_up()

    async def record(self, by: str, decide: Callable[[], Fact | None]) -> None:
        await self._journal.record(f"@{by}", decide)

    async def forget(self, rooms: Collection[str]) -> None:
        await self._journal.record(HUB, lambda: Expunged(rooms=tuple(sorted(rooms))))

    def _apply(self, fact: Fact) -> None:
        match fact:
            case Planned():
                self.open[fact.study] = Study(fact)
            case Wrote() | Labelled():
                self.open[fact.study].apply(fact)
            case Shelved():
                del self.open[fact.study]
                self.shelved.add(fact.study)
            case Expunged():
                for study in self.open.values():
                    study.planned = plan_without(study.planned, fact.rooms)
