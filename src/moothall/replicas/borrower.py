"""Borrow agents' places for the work of this replica's rooms. `lender.py` is the other side."""

import asyncio
import math
from dataclasses import dataclass

from moothall.hub.dispatch.dispatcher import Dispatcher
from moothall.hub.dispatch.work import Backlog, Places, WorkerLink
from moothall.replicas.messages import Lend, Occupy, Offer, Return, Send, Want


@dataclass(eq=False)
class Loan:
    """What this replica has of one offer's places."""

    offer: Offer
    link: WorkerLink
    send: Send
    places: Places
    wanted_for: tuple[Backlog, ...] = ()
    """What the last `Want` said, while it stands."""


class Borrower:
    """Asks for places when work waits, and returns them when they are recalled."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._loans: dict[str, dict[str, Loan]] = {}
        """By address, and then by holder."""
        self._unsettled: set[str] = set()
        dispatcher.on_demand_change = self._settle_soon

    def open(self, offer: Offer, link: WorkerLink, send: Send) -> Loan | None:
        """Begin to use an offer, unless its process has since made it over a newer link."""
        rival = self._loans.get(offer.address, {}).get(link.holder)
        if rival and rival.link is not link:
            older = min(rival.link, link, key=lambda each: each.opened)
            older.hang_up()
            if older is link:
                return None
        loan = Loan(offer, link, send, Places(offer.capacity, offer.version, usable=0))
        self._loans.setdefault(offer.address, {})[link.holder] = loan
        self._dispatcher.add_places(link, offer.address, loan.places)
        return loan

    def close(self, loan: Loan) -> None:
        address = loan.offer.address
        loans = self._loans.get(address, {})
        if loans.get(loan.link.holder) is loan:
            del loans[loan.link.holder]
            self._dispatcher.serve(loan.link, address, 0)
        if not loans:
            self._loans.pop(address, None)

    def borrow(self, loan: Loan, lend: Lend) -> None:
        loan.places.usable += lend.places
        loan.places.are_recalled = False
        loan.wanted_for = ()
        self._dispatcher.lease_waiting_work(loan.offer.address, first_for=lend.asker)

    def recall(self, loan: Loan) -> None:
        loan.places.are_recalled = True
        self._settle_soon(loan.offer.address)

    def _settle_soon(self, address: str) -> None:
        """Settle after this turn of the event loop, in which a place may be freed and filled."""
        if address in self._loans:
            if not self._unsettled:
                asyncio.get_running_loop().call_soon(self._settle_all)
            self._unsettled.add(address)

    def _settle_all(self) -> None:
        while self._unsettled:
            for loan in self._loans.get(self._unsettled.pop(), {}).values():
                self._settle(loan)

    def _settle(self, loan: Loan) -> None:
        number = loan.offer.offer
        address = loan.offer.address
        backlogs = self._dispatcher.backlogs_for(loan.link, address)
        if backlogs != loan.wanted_for:
            loan.wanted_for = backlogs
            loan.send(Want(number, backlogs))

        places = loan.places
        free = places.usable - self._dispatcher.workers.in_use(loan.link, address)
        if free < 0:
            places.usable -= free
            loan.send(Occupy(number, -free))
        elif free and places.are_recalled:
            half = math.ceil(free / 2)
            places.usable -= half
            places.are_recalled = False
            loan.send(Return(number, half))
            self._dispatcher.lease_waiting_work(address)
