"""Keep a team's card at a version that some process serves.

While a team's file is changed by a rolling update, processes serve two versions, and the last to
register sets the card. If all those of the card's version then go, as when an update is taken
back, the card returns to a version that is still served.
"""

import time
from contextlib import suppress
from dataclasses import dataclass

from moothall.errors import MoothallError
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import Principal
from moothall.hub.dispatch.work import WorkerLink
from moothall.hub.dispatch.workers import Workers
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.directory import Registered

_ABSENT_SECONDS = 3
"""A process that only dials again is back sooner."""


@dataclass
class _Served:
    by: Principal
    team: Registered
    card_last_served: float


class TeamVersions:
    """The versions of teams that this process's links serve."""

    def __init__(self, directory: Directory, workers: Workers, limits: HubLimits) -> None:
        self._directory = directory
        self._workers = workers
        self._limits = limits
        self._served: dict[tuple[WorkerLink, str], _Served] = {}

    def note(self, link: WorkerLink, by: Principal, team: Registered, capacity: int) -> None:
        self._served.pop((link, team.address), None)
        if team.offer and capacity:
            self._served[link, team.address] = _Served(by, team, time.monotonic())

    async def replace_unserved_cards(self) -> None:
        for (link, address), served in list(self._served.items()):
            card = self._directory.agent_at(address)
            if link.closed or card is None:
                self._served.pop((link, address), None)
            elif card.source == served.team.source or self._workers.serves(address, card.source):
                served.card_last_served = time.monotonic()
            elif time.monotonic() > served.card_last_served + _ABSENT_SECONDS:
                with suppress(MoothallError):
                    await self._directory.register(served.by, served.team, self._limits)
