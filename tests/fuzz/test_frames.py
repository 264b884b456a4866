"""Mutated and noisy frames of every type get refusals, and never an internal error."""

import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter
from support.fuzzing import EFFORT, with_noise, with_odd_value
from support.sample_requests import messages
from support.threaded_hub import threaded_hubs

from moothall.hub.handlers.registry import request_union

# Last, so that the others find a live lease. `assess` would wait for its probes to be answered.
ENDING = ("complete", "drop", "dismiss", "pause", "cancel", "quarantine", "stop", "leave", "erase")


@pytest.fixture
def hub(sql, spawn, home):
    with threaded_hubs(spawn, home.with_name("hub")) as start_hub:
        yield start_hub(rate=100_000, rooms=100_000, lease_seconds=1000)


def with_defaults(adapter, kind, fields):
    whole = adapter.validate_python({"type": kind, **fields}).model_dump(mode="json")
    return {name: value for name, value in whole.items() if name not in ("type", "id", "wait")}


def test_no_frame_gets_an_internal_error_or_ends_the_link(hub, caplog):
    adapter = TypeAdapter(request_union())
    chance = random.Random(1)
    codes = Counter()
    failed = []
    with hub.link("root", "admin") as link:
        for number in range(4 * EFFORT):
            link.register("writer", capacity=1000)
            link.ask("quarantine", handle="writer", lift=True)
            room = link.open("writer", f"round {number}")["value"]["room"]
            while (lease := link.notice("assignment")["lease"])["room"] != room:
                pass
            good = messages(SimpleNamespace(hub=hub, room=room, lease=lease))
            del good["assess"]
            kinds = [kind for kind in good if kind not in (*ENDING, "enact")]
            for kind in [*kinds, *["open"] * 20, "enact", *chance.sample(ENDING, len(ENDING))]:
                for _ in range(3):
                    keyed = {"key": str(chance.random())} if "key" in good[kind] else {}
                    fields = with_defaults(adapter, kind, good[kind] | keyed) or {"extra": 1}
                    odd = with_odd_value(fields, chance)
                    code = link.ask(kind, **odd).get("code")
                    codes[code] += 1
                    if code in ("internal", "unavailable", "damaged"):
                        failed.append((kind, code, odd))
                noise = with_noise(json.dumps({"type": "read_events", "room": room}), chance)
                link.ws.send(chance.choice([noise, noise.encode(), chance.randbytes(20)]))
            link.ask("enact", policy={})
            link.ask("stop", lift=True)
    assert codes[None] > 50 < codes["invalid"]
    assert failed == []
    assert caplog.text == ""
