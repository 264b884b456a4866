"""Track heartbeats, and find the rooms and the work whose time has run out."""

from collections.abc import Callable, Container, Iterable

from moothall.hub.clock import now_ms
from moothall.hub.dispatch.work import DrivenRoom, DrivenRooms, OpenWork
from moothall.hub.dispatch.workers import Workers
from moothall.protocol.views.brief import Lease
from moothall.rules import budget, commands
from moothall.rules.deciders.hosting import needs_host

_MIN_STALL_SECONDS = 0.5
_HOST_SECONDS = 5
"""How long a room that runs again waits for its asker's process, before it is paused."""


class Timeouts:
    """Measures how long each piece of work has gone without a heartbeat, or without an agent."""

    def __init__(
        self,
        rooms: DrivenRooms,
        workers: Workers,
        lease_seconds: float | None,
        quarantined: Container[str],
        clock: Callable[[], float],
    ) -> None:
        self._rooms = rooms
        self._workers = workers
        self._lease_seconds = lease_seconds
        self._quarantined = quarantined
        self._clock = clock
        self._last_tick = clock()

    def restart(self, work: OpenWork) -> None:
        work.last_heard = self._clock()

    def restart_all(self) -> None:
        """Restart every timer, after this process was unable to hear heartbeats."""
        for driven in self._rooms.values():
            for work in driven.open_work.values():
                self.restart(work)

    def restart_if_stalled(self) -> None:
        """Restart every timer if the last call was so long ago that this process has stalled."""
        gap = self._clock() - self._last_tick
        self._last_tick = self._clock()
        if self._lease_seconds and gap > max(self._lease_seconds / 2, _MIN_STALL_SECONDS):
            self.restart_all()

    def renew(self, holder: str, leases: Iterable[Lease] | None) -> list[Lease]:
        """Renew the leases, or all of the holder's. Return those that it is not known to hold."""
        if leases is None:
            leases = [work.lease for work in self._workers.held_by(holder)]
        not_held = []
        for lease in leases:
            work = self._rooms.find_work(lease.room, lease.work, lease.fence)
            if work and work.holder == holder:
                self.restart(work)
            else:
                not_held.append(lease)
        return not_held

    def find_overdue(self, driven: DrivenRoom) -> commands.Command | None:
        """Return the command that enforces the room's first missed deadline, if it has one."""
        state = driven.room.state
        if now_ms() >= budget.deadline(state):
            return commands.Tick()
        for work in driven.open_work.values():
            silence = self._clock() - work.last_heard
            if work.address in self._quarantined:
                return commands.AbandonWork(work.number, "It is in quarantine.")
            if work.holder:
                if self._lease_seconds and silence > self._lease_seconds:
                    return self._expire_lease(work, work.holder)
            elif self._workers.is_online(work.address):
                self.restart(work)
            elif silence > min(_HOST_SECONDS, state.charter.patience) and needs_host(state):
                return commands.AwaitHost()
            elif silence > state.charter.patience:
                return commands.AbandonWork(work.number)
        return None

    def _expire_lease(self, work: OpenWork, holder: str) -> commands.DropWork:
        # Hang up, or a frozen process would be given the work again. A live one dials back in.
        if link := self._workers.link_holding(work):
            link.hang_up()
        reason = f"It sent no heartbeat for {self._lease_seconds:g} seconds."
        return commands.DropWork(work.number, work.fence, holder, "lost", reason)
