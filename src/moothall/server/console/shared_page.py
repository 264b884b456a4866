"""A room or a report as one HTML file: the console's code, with rooms' events in place of a hub."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import GateCheck
from moothall.server.console import BASE_CONTENT_POLICY, STATIC_DIR

if TYPE_CHECKING:
    from moothall.evals.reports import EvalReport

_WORKINGS = (
    *("thought", "acted", "observed", "scouted", "spawned"),
    *("questioned", "replied", "ruled", "stored"),
)
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>Moothall</title>
<style>{style}</style>
<body>
<script type="application/json" id="shared">{data}</script>
<script>{script}</script>
"""


async def render_room_page(hub: Link, room: str) -> str:
    await hub.request(requests.ReadEvents(room=room, limit=1))  # or be refused
    return await _page(hub, [room], {"room": room})


async def render_report_page(hub: Link, report: "EvalReport") -> str:
    others = report.comparison.against.trials if report.comparison else []
    rooms = [trial.room for trial in (*report.trials, *others)]
    return await _page(hub, rooms, {"report": report.model_dump(mode="json")})


async def _page(hub: Link, rooms: list[str], front: dict[str, object]) -> str:
    logs: dict[str, list[dict[str, Any]]] = {}
    files: dict[str, str] = {}
    for each in rooms:
        if each in logs or not await _is_readable(hub, each):
            continue
        shown = list(_for_sharing(await hub.request(requests.ReadEvents(room=each))))
        logs[each] = [event.model_dump(mode="json") for event in shown]
        for fact in (event.fact for event in shown):
            for artifact in facts.artifacts_in(fact):
                if artifact.digest not in files:
                    wanted = requests.ReadArtifact(room=each, digest=artifact.digest)
                    files[artifact.digest] = base64.b64encode(await hub.request(wanted)).decode()
            if isinstance(fact, facts.Spawned):
                rooms.append(fact.room)

    data = json.dumps({**front, "logs": logs, "files": files}).replace("<", r"\u003c")
    script, style = (
        (STATIC_DIR / name).read_text("utf-8") for name in ("console.js", "console.css")
    )
    sources = f"script-src {_source(script)}; style-src {_source(style)}; img-src blob:"
    policy = f"{BASE_CONTENT_POLICY}; {sources}"
    return _PAGE.format(policy=policy, style=style, data=data, script=script)


async def _is_readable(hub: Link, room: str) -> bool:
    try:
        return bool(await hub.request(requests.ReadEvents(room=room, limit=1)))
    except Refusal:
        return False


def _for_sharing(events: Sequence[Event]) -> Iterator[Event]:
    """Without hidden inputs, what hidden checks saw, and what the page would hold unseen."""
    hidden: list[GateCheck] = []
    for event in events:
        fact = event.fact
        if isinstance(fact, facts.Opened | facts.Resumed) and fact.charter:
            hidden += [check for check in fact.charter.checks if check.hidden]
        if (changes := _blanked(event, hidden)) is None:
            continue
        if event.outline:
            yield event
        elif event.body:
            body = {name: changes.get(name, value) for name, value in event.body.items()}
            yield Event(**event.model_dump(exclude={"body"}), body=body)


def _blanked(event: Event, hidden: Sequence[GateCheck]) -> dict[str, Any] | None:
    """What to write over the event's fields, or None to leave it out."""
    secretive = any(check.validator in (event.actor, *(event.audience or ())) for check in hidden)
    match fact := event.fact:
        case facts.Given(hidden=True):
            return None
        case _ if secretive and event.kind in _WORKINGS:
            return None
        case facts.Judged() if any(check.name == fact.check for check in hidden):
            return dict.fromkeys(("reason", "evidence", "suggestion"), "")
        case facts.Dropped() if secretive:
            return {"reason": ""}
        case facts.Opened() | facts.Resumed():
            charter = fact.charter and fact.charter.without_secrets().model_dump(mode="json")
            return {"charter": charter, "origin": None}
        case facts.Called():
            return {"call": fact.call.model_dump(mode="json") | {"reply": None}}
    return {"metadata": {}, "files": [], "messages": []}


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
