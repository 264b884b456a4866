"""Run a regulator: follow the events of all rooms, apply the rules to each, and raise alerts."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NoReturn

from moothall.client.address import HubAddress
from moothall.errors import Refusal, SetupError, StoreError, suggest_name
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.cards import HUB
from moothall.protocol.values import as_list
from moothall.regulator.rules import RULES_BY_NAME, Rule
from moothall.regulator.webhook import Webhook
from moothall.teams.run.connect import connect
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

# Rules are given this many of a room's first events, and of its latest.
_FIRST_EVENTS = 20
_LATEST_EVENTS = 200
_MAX_ROOMS = 10_000


async def regulate(
    rules: Sequence[Rule | str],
    address: HubAddress | None,
    url: str | None,
    on_ready: Callable[[], object] = lambda: log.info("Watching all rooms."),
) -> NoReturn:
    """Watch every room until cancelled, with an auditor's token. The policy says what alerts do.

    A rule is a stock rule's name, or a function of a room's first and latest events that returns
    what is wrong with the last of them, or None. Alerts are also posted to the webhook at `url`.
    """
    by_name = dict(map(_resolve_rule, as_list(rules)))
    webhook = Webhook(url) if url else None
    async with connect(address, patient=True) as client:
        regulator = _Regulator(client.hub, by_name)
        cursor = (await client.hub.request(requests.Audit(limit=1))).last
        sending = asyncio.create_task(webhook.run() if webhook else asyncio.sleep(0))
        on_ready()
        try:
            while True:
                page = await client.hub.request(requests.Audit(after=cursor, limit=200, wait=20))
                for event in page.events:
                    if webhook and event.kind == "alerted":  # also those of other regulators
                        webhook.send(event)
                await regulator.review(page.events)
                cursor = page.last
        finally:
            sending.cancel()


@dataclass
class _WatchedRoom:
    """What the regulator remembers of one room."""

    events: list[Event] = field(default_factory=list)
    raised: set[tuple[str, str | None]] = field(default_factory=set)
    """The rules that have tripped, with their members. Each trips once until a resume."""


class _Regulator:
    def __init__(self, hub: Link, rules: Mapping[str, Rule]) -> None:
        self._hub = hub
        self._rules = rules
        self._rooms: dict[str, _WatchedRoom] = {}

    async def review(self, events: Sequence[Event]) -> None:
        """Apply the rules to these new events, and send the alerts to the hub."""
        events = [event for event in events if event.body and _is_of_a_room(event)]
        for event in events:
            if event.room not in self._rooms:
                self._rooms[event.room] = _WatchedRoom(await self._earlier_events(event))
        alerts = await run_in_thread(lambda: list(chain.from_iterable(map(self._judge, events))))
        for alert in alerts:
            try:
                await self._hub.request(alert)
                log.warning("Alert in room %s, by the rule %s.", alert.room, alert.rule)
            except (Refusal, StoreError) as error:
                log.error("An alert in room %s was not recorded. %s", alert.room, error)
        ended = [event.room for event in events if event.kind in ("ended", "erased")]
        for room in (*ended, *list(self._rooms)[:-_MAX_ROOMS]):
            self._rooms.pop(room, None)

    async def _earlier_events(self, event: Event) -> list[Event]:
        """Return the earlier events of a room that the regulator meets half way."""
        if event.seq == 1:
            return []
        try:
            earlier = await self._hub.request(requests.ReadEvents(room=event.room))
        except StoreError:
            return []
        return earlier[: event.seq - 1]

    def _judge(self, event: Event) -> list[requests.Alert]:
        room = self._rooms[event.room]
        room.events.append(event)
        del room.events[_FIRST_EVENTS:-_LATEST_EVENTS]
        opened = room.events[0].fact
        if isinstance(opened, facts.Opened) and event.seq <= opened.copied:
            return []  # it has been judged in the branch's original
        if event.kind == "resumed":
            room.raised.clear()
        member = _member_concerned(room.events)
        alerts = []
        for name, rule in self._rules.items():
            if (name, member) in room.raised:
                continue
            if text := _run_rule(name, rule, room.events):
                room.raised.add((name, member))
                where = {"room": event.room, "seq": event.seq, "member": member}
                alerts.append(requests.Alert.model_validate({**where, "rule": name, "text": text}))
        return alerts


def _is_of_a_room(event: Event) -> bool:
    """Return False for the hub's own logs: `hub`, and those with a colon in their names."""
    return event.room != HUB and ":" not in event.room


def _run_rule(name: str, rule: Rule, events: Sequence[Event]) -> str:
    try:
        return str(rule(tuple(events)) or "")[:10_000]
    except Exception as error:  # one rule's fault must not blind the others
        log.error("The rule %s raised %s.", name, type(error).__name__)
        log.debug("It was given event %d.", events[-1].seq, exc_info=True)
        return ""


def _member_concerned(events: Sequence[Event]) -> str | None:
    """Return the member that the last event is about."""
    last = events[-1]
    ruling = last.fact
    if isinstance(ruling, facts.Rejected | facts.Passed):
        drafts = (event.fact for event in events if isinstance(event.fact, facts.Drafted))
        return next((draft.author for draft in drafts if draft.draft == ruling.draft), None)
    return None if last.actor == HUB or last.actor.startswith("@") else last.actor


def _resolve_rule(rule: Rule | str) -> tuple[str, Rule]:
    """Return a rule's name and its function. Raise SetupError if it is no rule."""
    if callable(rule) and not asyncio.iscoroutinefunction(rule):
        return getattr(rule, "__name__", type(rule).__name__), rule
    if not isinstance(rule, str):
        raise SetupError(f"{rule!r:.60} is not a rule. Give a plain function of a list of events.")
    if rule not in RULES_BY_NAME:
        raise SetupError(f"No stock rule is named '{rule}'. {suggest_name(rule, RULES_BY_NAME)}")
    return rule, RULES_BY_NAME[rule]
