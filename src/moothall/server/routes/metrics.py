"""Serve Prometheus metrics and write structured logs, from the events that this hub stores.

No label or line holds content. Labels have few values, so none is a name that a client chose.
"""

from collections.abc import Sequence
from functools import cache

import prometheus_client as prometheus
from fastapi import Request, Response

from moothall.errors import Refusal
from moothall.hub.hub import Hub
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.team.policy import STOCK_RULES
from moothall.telemetry import logs

_COUNTED_KINDS = frozenset({"ended", "judged", "called", "dropped", "alerted"})


class Metrics:
    """Counts each event that this process appends."""

    def __init__(self, hub: Hub) -> None:
        registry = prometheus.CollectorRegistry()
        self._registry = registry
        prometheus.ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(f"moothall_{name}", about, labels, registry=registry)

        self._events_of_kind = cache(counter("events", "Events stored", "kind").labels)
        self._rooms = counter("rooms_ended", "Rooms that have ended", "status")
        self._verdicts = counter("verdicts", "Verdicts given", "kind", "outcome")
        self._tokens = counter("tokens", "Tokens that agents report", "purpose", "direction")
        self._usd = counter("usd", "Dollars that agents report", "purpose")
        self._drops = counter("work_dropped", "Work that came back undone", "cause")
        self._alerts = counter("alerts", "Alerts raised", "rule", "response")

        def count_online_agents() -> int:
            is_online = hub.dispatcher.workers.is_online
            return sum(is_online(agent.address) for agent in hub.directory.agents.values())

        def count_running_rooms() -> int:
            return hub.dispatcher.running_rooms.total() + hub.cluster.running_elsewhere.total()

        for name, about, read in (
            ("rooms_running", "Rooms that are running", count_running_rooms),
            ("links", "Links and requests", lambda: sum(map(len, hub.links.values()))),
            ("agents_online", "Agents", count_online_agents),
        ):
            prometheus.Gauge(f"moothall_{name}", about, registry=registry).set_function(read)
        hub.logs.listeners.append(self._count)

    async def serve(self, request: Request) -> Response:
        """Read the metrics in Prometheus's text format. They are for auditors and admins."""
        if not request.user.is_overseer:
            raise Refusal("forbidden", "Metrics are for overseers. Use an auditor's token.")
        text = prometheus.generate_latest(self._registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    def _count(self, events: Sequence[Event]) -> None:
        if events[-1].kind == "branched":  # the others are copies, which have been counted
            events = events[-1:]
        for event in events:
            self._events_of_kind(event.kind).inc()
            if not logs.event_log.disabled:
                fields = event.model_dump(include={"room", "seq", "actor", "kind"})
                logs.event_log.info("%s", event.kind, extra={"fields": fields})
            if event.kind in _COUNTED_KINDS:  # only these are worth decoding
                self._count_fact(event.fact)

    def _count_fact(self, fact: facts.Fact | None) -> None:
        match fact:
            case facts.Ended():
                self._rooms.labels(fact.status).inc()
            case facts.Judged():
                self._verdicts.labels(fact.kind, fact.outcome).inc()
            case facts.Called(spent_on=purpose):
                self._tokens.labels(purpose, "input").inc(fact.call.usage.input_tokens)
                self._tokens.labels(purpose, "output").inc(fact.call.usage.output_tokens)
                self._usd.labels(purpose).inc(fact.call.usage.usd)
            case facts.Dropped():
                self._drops.labels(fact.cause).inc()
            case oversight.Alerted():
                rule = fact.rule if fact.rule in STOCK_RULES else "other"
                self._alerts.labels(rule, fact.response).inc()
