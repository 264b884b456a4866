"""Track which links serve each address, what work they hold, and which has capacity for more.

Work that waits for a child room frees its place, or two agents that need each other would deadlock.
It still counts against its own lane. Otherwise one asker's whole backlog could start at once, each
piece in a child room, and everyone else would wait behind it at the agent's model.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from moothall.hub.dispatch.queues import Lane
from moothall.hub.dispatch.work import OpenWork, Places, WorkerLink
from moothall.protocol.link.notices import Notice


class Workers:
    """The links at each address, and how much of their capacity is in use."""

    def __init__(self) -> None:
        self._links: dict[str, dict[str, WorkerLink]] = {}
        """By address, and then by holder."""
        self._held: defaultdict[tuple[str, str], set[OpenWork]] = defaultdict(set)
        """By holder and address."""
        self._in_use: Counter[tuple[str, str, Lane | None]] = Counter()
        """Places, by holder, address, and the lane that they are closed to, or None for all."""

    def is_online(self, address: str) -> bool:
        return address in self._links

    def serves(self, address: str, version: str) -> bool:
        """Return whether any link serves this version of the team at the address."""
        links = self._links.get(address, {}).values()
        return any(link.places[address].version == version for link in links)

    def add(self, link: WorkerLink, address: str, places: Places) -> None:
        link.places[address] = places
        self._links.setdefault(address, {})[link.holder] = link

    def remove(self, link: WorkerLink, address: str) -> None:
        link.places.pop(address, None)
        links = self._links.get(address, {})
        if links.get(link.holder) is link:  # unless its process has reconnected since
            del links[link.holder]
        if not links:
            self._links.pop(address, None)

    def disconnect(self, link: WorkerLink) -> None:
        """Give a closed link no more work. Its leases run on, in case its process comes back."""
        link.closed = True
        for address in list(link.places):
            self.remove(link, address)

    def retire(self, address: str, notice: Notice | None = None) -> None:
        """Remove every link from the address, and send each the notice."""
        for link in self._links.pop(address, {}).values():
            link.places.pop(address, None)
            if notice:
                link.send(notice)

    def link_holding(self, work: OpenWork) -> WorkerLink | None:
        return self._links.get(work.address, {}).get(work.holder or "")

    def has_capacity(self, address: str) -> bool:
        links = self._links.get(address, {}).values()
        return any(self._has_free_place(link, address) for link in links)

    def choose(self, address: str, lane: Lane) -> str | None:
        """Return the least busy holder that has capacity for this lane's work, if there is one."""
        ready = [link for link in self.suited(address, lane) if self._has_free_place(link, address)]
        if not ready:
            return None
        idlest = min(ready, key=lambda link: self._load(link, address, lane))
        links = self._links[address]
        links[idlest.holder] = links.pop(idlest.holder)  # equally idle links take turns
        return idlest.holder

    def suited(self, address: str, lane: Lane) -> list[WorkerLink]:
        """Return the links that could take this lane's work, given a place that we may fill.

        While any link serves the version that the work's room began with, no other is suited.
        """
        links = list(self._links.get(address, {}).values())
        if lane.version and self.serves(address, lane.version):
            links = [link for link in links if link.places[address].version == lane.version]
        return [link for link in links if self._load(link, address, lane) < 1]

    def in_use(self, link: WorkerLink, address: str) -> int:
        return self._in_use.get((link.holder, address, None), 0)

    def take_place(self, holder: str, address: str, only_in: Lane | None = None) -> None:
        self._in_use[holder, address, only_in] += 1

    def free_place(self, holder: str, address: str, only_in: Lane | None = None) -> None:
        key = (holder, address, only_in)
        self._in_use[key] -= 1
        if not self._in_use[key]:
            del self._in_use[key]

    def hold(self, holder: str, work: OpenWork) -> None:
        self._held[holder, work.address].add(work)
        self.take_place(holder, work.address)

    def await_child_room(self, holder: str, work: OpenWork) -> None:
        """Open the work's place to other lanes."""
        work.awaits_child_room = True
        self.free_place(holder, work.address)
        self.take_place(holder, work.address, only_in=work.lane)

    def release(self, holder: str, work: OpenWork) -> None:
        key = (holder, work.address)
        self._held[key].remove(work)
        if not self._held[key]:
            del self._held[key]
        self.free_place(holder, work.address, work.lane if work.awaits_child_room else None)

    def held_at(self, holder: str, address: str) -> Iterable[OpenWork]:
        return self._held.get((holder, address), ())

    def held_by(self, holder: str) -> Iterator[OpenWork]:
        for (name, _), held in self._held.items():
            if name == holder:
                yield from held

    def _has_free_place(self, link: WorkerLink, address: str) -> bool:
        places = link.places[address]
        kept_back = 1 if places.are_recalled else 0
        return self.in_use(link, address) < places.usable - kept_back

    def _load(self, link: WorkerLink, address: str, lane: Lane) -> float:
        """Return the share of the link's capacity that is closed to this lane's work."""
        closed = self.in_use(link, address) + self._in_use.get((link.holder, address, lane), 0)
        return closed / link.places[address].capacity
