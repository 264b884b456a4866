"""Lend the places of a gateway's agents to the backends that have work for them.

An agent's capacity holds for the whole hub, so one replica must count it. A backend keeps the
places that it is lent and fills them again and again, so a turn needs no message from here. Only
when work waits elsewhere are places recalled. They then go to the askers in turn, by the rule of
`hub/dispatch/queues.py`.
"""

import itertools
import math
from collections import Counter
from collections.abc import Collection

from moothall.hub.dispatch.work import Backlog
from moothall.replicas.messages import Lend, Occupy, Recall, Return, Want
from moothall.replicas.uplink import Uplink


class Lender:
    """The places of one offer: one link's capacity at one address."""

    def __init__(self, offer: int, capacity: int, uplinks: Collection[Uplink]) -> None:
        self._offer = offer
        self._capacity = capacity
        self._uplinks = uplinks
        self._lent: Counter[Uplink] = Counter()
        self._recalled: set[Uplink] = set()
        self._wants: dict[Uplink, list[Backlog]] = {}
        self._last_turns: dict[str, int] = {}
        self._turns = itertools.count(1)

    def receive(self, uplink: Uplink, message: Want | Return | Occupy) -> None:
        match message:
            case Want(backlogs=()):
                self._wants.pop(uplink, None)
            case Want():
                self._wants[uplink] = [Backlog(*each) for each in message.backlogs]
            case Return():
                self._lent[uplink] -= message.places
                self._recalled.discard(uplink)
            case Occupy():
                self._lent[uplink] += message.places
        self._settle()

    def forget(self, uplink: Uplink) -> None:
        """Take back all that was lent over a channel that has closed."""
        del self._lent[uplink]
        self._recalled.discard(uplink)
        self._wants.pop(uplink, None)
        self._settle()

    def _settle(self) -> None:
        spare = self._capacity - self._lent.total()
        while spare > 0 and self._wants:
            places = math.ceil(spare / len(self._uplinks))
            self._lend(*self._next_in_turn(), places)
            spare -= places
        for uplink, places in self._lent.items():
            is_needed = spare < 0 or any(other is not uplink for other in self._wants)
            if places and is_needed and uplink not in self._recalled:
                self._recalled.add(uplink)
                uplink.send(Recall(self._offer))

    def _next_in_turn(self) -> tuple[Uplink, str]:
        """Return the asker whose turn it is, and the backend that has its oldest work."""
        waiting = [(uplink, each) for uplink, backlogs in self._wants.items() for each in backlogs]
        in_hand = Counter[str]()
        for _, backlog in waiting:
            in_hand[backlog.asker] += backlog.in_hand

        def rank(backlog: Backlog) -> tuple[int, int, int]:
            return in_hand[backlog.asker], self._last_turns.get(backlog.asker, 0), backlog.since

        uplink, backlog = min(waiting, key=lambda each: rank(each[1]))
        return uplink, backlog.asker

    def _lend(self, uplink: Uplink, asker: str, places: int) -> None:
        del self._wants[uplink]
        self._recalled.discard(uplink)
        self._last_turns[asker] = next(self._turns)
        self._lent[uplink] += places
        uplink.send(Lend(self._offer, places, asker))
