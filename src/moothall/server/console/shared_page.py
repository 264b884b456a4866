"""Render a room or an eval's report as one HTML file that works without a hub.

The file holds the console's script, and all that the script would otherwise ask the hub for.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from moothall.client.room_log import RoomLog
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import GateCheck
from moothall.server.console import BASE_CONTENT_POLICY, STATIC_DIR

if TYPE_CHECKING:
    from moothall.evals.reports import EvalReport

_KINDS_THAT_REVEAL_A_CHECK = frozenset(
    {
        "thought",
        "acted",
        "observed",
        "scouted",
        "spawned",
        "questioned",
        "replied",
        "ruled",
        "stored",
    }
)
_TEMPLATE = """<!doctype html>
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
    """Return the page of a room. Raise a Refusal if the caller may not read the room."""
    await hub.request(requests.ReadEvents(room=room, limit=1))
    return _render({"room": room, **await _collect_rooms(hub, [room])})


async def render_report_page(hub: Link, report: "EvalReport") -> str:
    """Return the page of a report, with the room of each trial."""
    compared = report.comparison.against.trials if report.comparison else []
    rooms = [trial.room for trial in (*report.trials, *compared)]
    return _render({"report": report.model_dump(mode="json"), **await _collect_rooms(hub, rooms)})


async def _collect_rooms(hub: Link, room_ids: Iterable[str]) -> dict[str, Any]:
    """Read these rooms, their child rooms and their files. Skip what the caller may not read."""
    rooms: dict[str, Any] = {}
    files: dict[str, str] = {}
    queue = list(room_ids)
    for room in queue:
        log = None if room in rooms else await RoomLog.find(hub, room, complete=False)
        if log is None:
            continue
        events = list(_shareable(await _without_carried_inputs(hub, log.events)))
        overview = await hub.request(requests.ReadView(room=room, history=True))
        rooms[room] = {
            "events": [event.model_dump(mode="json") for event in events],
            "overview": overview.model_dump(mode="json"),
        }
        queue += [event.fact.room for event in events if isinstance(event.fact, facts.Spawned)]
        digests = [file.digest for event in events for file in facts.artifacts_in(event.fact)]
        for digest in digests:
            if digest not in files:
                content = await hub.request(requests.ReadArtifact(room=room, digest=digest))
                files[digest] = base64.b64encode(content).decode()
    return {"rooms": rooms, "files": files}


async def _without_carried_inputs(hub: Link, events: Sequence[Event]) -> list[Event]:
    """Leave out the inputs that a follow-up took over. If that cannot be told, leave out all."""
    recalled = next((each.fact for each in events if isinstance(each.fact, facts.Recalled)), None)
    if not (recalled and recalled.room):
        return list(events)
    earlier = await RoomLog.find(hub, recalled.room, complete=False)
    known = {
        content for event in (earlier.events if earlier else ()) for content in _contents(event)
    }

    def is_own(event: Event) -> bool:
        return bool(earlier and not earlier.state.erased) and known.isdisjoint(_contents(event))

    return [event for event in events if event.kind != "given" or is_own(event)]


def _contents(event: Event) -> list[str]:
    """Return the digests of the event's files, and the text of an input."""
    fact = event.fact
    texts = [fact.text] if isinstance(fact, facts.Given) and fact.text is not None else []
    return [*texts, *(file.digest for file in facts.artifacts_in(fact))]


def _shareable(events: Sequence[Event]) -> Iterator[Event]:
    """Yield the events without their secrets, and without text that the page would not display.

    Whoever shares a page reads it first, and cannot know what it holds out of sight.
    """
    hidden_checks: list[GateCheck] = []
    for event in events:
        fact = event.fact
        if isinstance(fact, facts.Opened | facts.Resumed) and fact.charter:
            hidden_checks += [check for check in fact.charter.checks if check.hidden]
        overrides = _overrides_for(event, hidden_checks)
        if overrides is None:
            continue
        if event.outline:
            yield event
        elif event.body:
            body = {name: overrides.get(name, value) for name, value in event.body.items()}
            yield Event(**event.model_dump(exclude={"body"}), body=body)


def _overrides_for(event: Event, hidden_checks: Sequence[GateCheck]) -> dict[str, Any] | None:
    """Return the values to write over the event's fields, or None to leave the event out."""
    involved = (event.actor, *(event.audience or ()))
    involves_hidden_check = any(check.validator in involved for check in hidden_checks)
    match fact := event.fact:
        case facts.Given(hidden=True) | facts.Examined():
            return None
        case _ if involves_hidden_check and event.kind in _KINDS_THAT_REVEAL_A_CHECK:
            return None
        case facts.Judged() if any(check.name == fact.check for check in hidden_checks):
            return {"reason": "", "evidence": "", "suggestion": ""}
        case facts.Dropped() if involves_hidden_check:
            return {"reason": ""}
        case facts.Opened() | facts.Resumed():
            charter = fact.charter and fact.charter.without_secrets().model_dump(mode="json")
            return {"charter": charter, "origin": None, "project": None}
        case facts.Called():
            return {"call": fact.call.model_dump(mode="json") | {"reply": None}}
    return {"metadata": {}, "files": [], "messages": []}


def _render(data: dict[str, Any]) -> str:
    script = (STATIC_DIR / "shared.js").read_text("utf-8")
    style = (STATIC_DIR / "shared.css").read_text("utf-8")
    sources = f"script-src {_hash_source(script)}; style-src {_hash_source(style)}; img-src blob:"
    # With every `<` escaped, no text in the data can close its <script> element.
    embedded = json.dumps(data).replace("<", r"\u003c")
    policy = f"{BASE_CONTENT_POLICY}; {sources}"
    return _TEMPLATE.format(policy=policy, style=style, data=embedded, script=script)


def _hash_source(inline: str) -> str:
    """Return the source expression with which a content security policy allows this inline text."""
    digest = hashlib.sha256(inline.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
