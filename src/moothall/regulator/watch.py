"""Follow the events of all rooms, and put each to the rules."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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

_FIRST, _LATEST = 20, 200
_MOST_ROOMS = 10_000


async def regulate(
    rules: Sequence[Rule | str],
    address: HubAddress | None,
    url: str | None,
    on_ready: Callable[[], object] = lambda: log.info("Watching all rooms."),
) -> NoReturn:
    """Watch every room until cancelled, with an auditor's token. The policy says what alerts do.

    A rule is a stock one's name, or a function of a room's first and latest events. It returns
    what is wrong with the last of them, or None. Alerts are posted to the `url`.
    """
    named, webhook = dict(map(_named, as_list(rules))), Webhook(url) if url else None
    async with connect(address, patient=True) as client:
        regulator = _Regulator(client.hub, named)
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
class _Watched:
    events: list[Event] = field(default_factory=list)
    raised: set[tuple[str, str | None]] = field(default_factory=set)
    """A rule is tripped once for each member, until the room is resumed."""


class _Regulator:
    def __init__(self, hub: Link, rules: Mapping[str, Rule]) -> None:
        self._hub, self._rules = hub, rules
        self._rooms: dict[str, _Watched] = {}

    async def review(self, events: Sequence[Event]) -> None:
        events = [e for e in events if e.body and e.room != HUB and ":" not in e.room]
        for event in events:
            if event.room not in self._rooms:
                self._rooms[event.room] = _Watched(await self._before(event))
        for alert in await run_in_thread(
            lambda: [a for event in events for a in self._judge(event)]
        ):
            try:
                await self._hub.request(alert)
                log.warning("Alert in room %s, by the rule %s.", alert.room, alert.rule)
            except (Refusal, StoreError) as error:
                log.error("An alert in room %s was not recorded. %s", alert.room, error)
        over = [event.room for event in events if event.kind in ("ended", "erased")]
        for room in (*over, *list(self._rooms)[:-_MOST_ROOMS]):
            self._rooms.pop(room, None)

    async def _before(self, event: Event) -> list[Event]:
        if event.seq == 1:
            return []
        try:
            earlier = await self._hub.request(requests.ReadEvents(room=event.room))
        except StoreError:
            return []
        return earlier[: event.seq - 1]

    def _judge(self, event: Event) -> list[requests.Alert]:
        room, alerts = self._rooms[event.room], []
        room.events.append(event)
        del room.events[_FIRST:-_LATEST]
        if event.kind == "resumed":
            room.raised.clear()
        member = _whose(room.events)
        for name, rule in self._rules.items():
            if (name, member) not in room.raised and (text := _apply(name, rule, room.events)):
                room.raised.add((name, member))
                where = {"room": event.room, "seq": event.seq, "member": member}
                alerts.append(requests.Alert.model_validate({**where, "rule": name, "text": text}))
        return alerts


def _apply(name: str, rule: Rule, events: Sequence[Event]) -> str:
    try:
        return str(rule(tuple(events)) or "")[:10_000]
    except Exception as error:  # one rule's fault must not blind the others
        log.error("The rule %s raised %s.", name, type(error).__name__)
        log.debug("It was given event %d.", events[-1].seq, exc_info=True)
        return ""


def _whose(events: Sequence[Event]) -> str | None:
    """The member that the last event is about."""
    last = events[-1]
    if isinstance(ruling := last.fact, facts.Rejected | facts.Passed):
        drafts = (event.fact for event in events if isinstance(event.fact, facts.Drafted))
        return next((draft.author for draft in drafts if draft.draft == ruling.draft), None)
    return None if last.actor == HUB or last.actor.startswith("@") else last.actor


def _named(rule: Rule | str) -> tuple[str, Rule]:
    if callable(rule) and not asyncio.iscoroutinefunction(rule):
        return getattr(rule, "__name__", type(rule).__name__), rule
    if not isinstance(rule, str):
        raise SetupError(f"{rule!r:.60} is not a rule. Give a plain function of a list of events.")
    if rule not in RULES_BY_NAME:
        raise SetupError(f"No stock rule is named '{rule}'. {suggest_name(rule, RULES_BY_NAME)}")
    return rule, RULES_BY_NAME[rule]
