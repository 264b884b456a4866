"""Connect this replica's clients with every replica's backend."""

import itertools
from collections.abc import Awaitable
from typing import Any, NamedTuple

from moothall.hub.cluster import ClientLink
from moothall.hub.dispatch.work import WorkerLink
from moothall.protocol import requests
from moothall.protocol.link.notices import Notice, Over
from moothall.replicas.lender import Lender
from moothall.replicas.messages import (
    Assigned,
    HangUp,
    Occupy,
    Offer,
    Return,
    RoomOver,
    Send,
    ToGateway,
    Told,
    Want,
    Withdraw,
)
from moothall.replicas.ownership import Ownership, is_about_a_room
from moothall.replicas.relayed_link import RelayedLink
from moothall.replicas.uplink import Uplink


class _Offered(NamedTuple):
    link: RelayedLink
    offer: Offer
    lender: Lender


class Gateway:
    """The links of this replica's clients, what they offer to do, and the channels to backends."""

    def __init__(self, ownership: Ownership) -> None:
        self.uplinks: dict[str, Uplink] = {}
        """By replica."""
        self._ownership = ownership
        self._numbers = itertools.count()
        self._links: dict[int, RelayedLink] = {}
        self._links_by_worker: dict[WorkerLink, RelayedLink] = {}
        self._offers: dict[int, _Offered] = {}
        self._offers_by_worker: dict[WorkerLink, dict[str, int]] = {}
        """For each link, the number of its offer at each address."""
        self._history_sources: dict[str, dict[int, Uplink]] = {}
        """By room and link: the backend whose messages the client's history holds."""

    def open_uplink(self, replica: str, send: Send) -> Uplink:
        uplink = self.uplinks[replica] = Uplink(replica, send, self._receive, self._close_uplink)
        for link, offer, _ in self._offers.values():
            link.attach(uplink)
            uplink.send(offer)
        return uplink

    def connect(self, client: ClientLink) -> None:
        link = self._new_link(client)
        self._links[link.number] = self._links_by_worker[client.worker] = link

    def disconnect(self, worker: WorkerLink) -> None:
        for number in self._offers_by_worker.pop(worker, {}).values():
            self._withdraw(number)
        if link := self._links_by_worker.pop(worker, None):
            del self._links[link.number]
            link.close()

    def forward(self, client: ClientLink, request: requests.Request[Any]) -> Awaitable[Any] | None:
        if not (is_about_a_room(type(request)) or isinstance(request, requests.Heartbeat)):
            return None
        # A client may close its link right after its last request.
        link = self._links_by_worker.get(client.worker) or self._new_link(client)
        return link.request(request)

    def serve(self, worker: WorkerLink, address: str, capacity: int, version: str) -> None:
        if worker.closed:  # while its request was being recorded
            return
        own_offers = self._offers_by_worker.setdefault(worker, {})
        if address in own_offers:
            self._withdraw(own_offers.pop(address))
        if not capacity:
            return
        link = self._links_by_worker[worker]
        number = own_offers[address] = next(self._numbers)
        offer = Offer(number, link.number, address, capacity, version)
        self._offers[number] = _Offered(
            link, offer, Lender(number, capacity, self.uplinks.values())
        )
        for uplink in self.uplinks.values():
            link.attach(uplink)
            uplink.send(offer)

    def retire(self, address: str, notice: Notice) -> None:
        for worker, own_offers in self._offers_by_worker.items():
            if address in own_offers:
                self._withdraw(own_offers.pop(address))
                worker.send(notice)

    def _new_link(self, client: ClientLink) -> RelayedLink:
        return RelayedLink(next(self._numbers), client, self._ownership, self.uplinks)

    def _withdraw(self, number: int) -> None:
        del self._offers[number]
        for uplink in self.uplinks.values():
            uplink.send(Withdraw(number))

    def _receive(self, uplink: Uplink, message: ToGateway) -> None:
        if isinstance(message, Assigned | Told | HangUp):
            if link := self._links.get(message.link):
                self._pass_on(uplink, message, link)
        elif isinstance(message, RoomOver):
            for number in self._history_sources.pop(message.room, ()):
                if link := self._links.get(number):
                    link.client.outbox.put(Over(room=message.room))
        elif isinstance(message, Want | Return | Occupy) and message.offer in self._offers:
            self._offers[message.offer].lender.receive(uplink, message)

    def _pass_on(
        self, uplink: Uplink, message: Assigned | Told | HangUp, link: RelayedLink
    ) -> None:
        client = link.client
        match message:
            case Assigned():
                if message.top_room:
                    self._ownership.note_top(message.room, message.top_room)
                sources = self._history_sources.setdefault(message.room, {})
                if message.continues_history and sources.get(link.number) is not uplink:
                    client.worker.hang_up()  # two owners' notices have crossed, so start afresh
                sources[link.number] = uplink
                client.outbox.put(message.assignment)
            case Told():
                client.outbox.put(message.notice)
            case HangUp():
                client.worker.hang_up()

    def _close_uplink(self, uplink: Uplink) -> None:
        if self.uplinks.get(uplink.replica) is uplink:
            del self.uplinks[uplink.replica]
        for link in self._links.values():
            link.forget(uplink)
        for offered in self._offers.values():
            offered.lender.forget(uplink)
