"""Fold the studies' journal into the state of each open study."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from moothall.hub.hub import Hub
from moothall.hub.logs.journal import Journal
from moothall.protocol.log.facts import Fact
from moothall.protocol.log.oversight import Expunged
from moothall.protocol.log.studies import STUDIES_LOG, Labelled, Planned, Shelved, Wrote
from moothall.rules.governance.erasure import plan_without
from moothall.store.tables.logs import LogStore
from moothall.studies.study import Study


class Studies:
    """All studies of one hub, as far as this process has read their journal."""

    def __init__(self, logs: LogStore) -> None:
        self.open: dict[str, Study] = {}
        self.shelved: set[str] = set()
        self._journal = Journal(STUDIES_LOG, logs, self._apply)

    async def catch_up(self) -> None:
        await self._journal.catch_up()

    async def record(self, by: str, decide: Callable[[], Fact | None]) -> None:
        """Record the fact that `decide` returns for the latest state, if it returns one."""
        await self._journal.record(f"@{by}", decide)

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


_BY_HUB = WeakKeyDictionary[Hub, Studies]()


def studies_of(hub: Hub) -> Studies:
    if hub not in _BY_HUB:
        _BY_HUB[hub] = Studies(hub.logs)
    return _BY_HUB[hub]
