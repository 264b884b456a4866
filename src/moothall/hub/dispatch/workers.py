"""Track which links serve each address, what work they hold, and which has capacity for more.

Work that waits for a child room frees its place, or two agents that need each other would deadlock.
It still counts against its own lane. Otherwise one asker's whole backlog could start at once, each
piece in a child room, and everyone else would wait behind it at the agent's model.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator

from moothall.hub.dispatch.queues import Lane
from moothall.hub.dispatch.work import OpenWork, WorkerLink
from moothall.protocol.link.notices import Notice


class Workers:
    """The links at each address, and how much of their capacity is in use."""

    def __init__(self) -> None:
        self.served_elsewhere: Container[str] = ()
        """The addresses that other replicas serve."""
        self._links: dict[str, dict[str, WorkerLink]] = {}
        """By address, and then by holder."""
        self._held: defaultdict[tuple[str, str], set[OpenWork]] = defaultdict(set)
        """By holder and address."""
        self._in_use: Counter[tuple[str, str, Lane | None]] = Counter()
        """Places, by holder, address, and the lane that they are closed to, or None for all."""

    @property
    def addresses(self) -> list[str]:
        """The addresses that this replica serves."""
        return list(self._links)

    def is_online(self, address: str) -> bool:
        return address in self._links or address in self.served_elsewhere

    def add(self, link: WorkerLink, address: str, capacity: int) -> None:
        link.capacity[address] = capacity
        self._links.setdefault(address, {})[link.holder] = link

    def remove(self, link: WorkerLink, address: str) -> None:
        link.capacity.pop(address, None)
        links = self._links.get(address, {})
        if links.get(link.holder) is link:  # unless its process has reconnected since
            del links[link.holder]
        if not links:
            self._links.pop(address, None)

    def disconnect(self, link: WorkerLink) -> None:
        """Give a closed link no more work. Its leases run on, in case its process comes back."""
        link.closed = True
        for address in list(link.capacity):
            self.remove(link, address)

    def retire(self, address: str, notice: Notice | None = None) -> None:
        """Remove every link from the address, and send each the notice."""
        for link in self._links.pop(address, {}).values():
            link.capacity.pop(address, None)
            if notice:
                link.send(notice)

    def link_holding(self, work: OpenWork) -> WorkerLink | None:
        return self._links.get(work.address, {}).get(work.holder or "")

    def has_capacity(self, address: str) -> bool:
        links = self._links.get(address, {}).values()
        return any(self._load(link, address) < 1 for link in links)

    def choose(self, address: str, lane: Lane) -> str | None:
        """Return the least busy holder that has capacity for this lane's work, if there is one."""
        links = self._links.get(address)
        if not links:
            return None
        idlest = min(links.values(), key=lambda link: self._load(link, address, lane))
        if self._load(idlest, address, lane) >= 1:
            return None
        links[idlest.holder] = links.pop(idlest.holder)  # equally idle links take turns
        return idlest.holder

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

    def held_by(self, holder: str | None = None) -> Iterator[OpenWork]:
        """Yield the work of this holder, or of all holders."""
        for (name, _), held in self._held.items():
            if holder in (None, name):
                yield from held

    def _load(self, link: WorkerLink, address: str, lane: Lane | None = None) -> float:
        """Return the share of the link's capacity that is closed to all work, or to this lane's."""
        in_use = self._in_use.get((link.holder, address, None), 0)
        if lane:
            in_use += self._in_use.get((link.holder, address, lane), 0)
        return in_use / link.capacity[address]
