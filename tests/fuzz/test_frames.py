import json
import random
import threading
from collections import Counter
from types import SimpleNamespace

from support.fuzzing import EFFORT, with_noise, with_odd_value
from support.requests import messages

from moothall.protocol.link.frames import TO_HUB

# Last, so that the others find a live lease. `assess` would wait for its probes to be answered.
ENDING = ("complete", "drop", "dismiss", "pause", "cancel", "quarantine", "stop", "leave", "erase")


def spelt_out(kind, fields):
    whole = TO_HUB.validate_python({"type": kind, **fields}).model_dump(mode="json")
    return {name: value for name, value in whole.items() if name not in ("type", "id", "wait")}


def test_no_frame_gets_an_internal_error_or_ends_the_link(serve, sql):
    hub = serve("--limit", "rate=100000", "--limit", "rooms=100000", "--lease-seconds", 1000)
    chance, codes, failed = random.Random(1), Counter(), []
    complaints = []
    threading.Thread(target=lambda: complaints.extend(hub.process.stderr), daemon=True).start()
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
                    fields = spelt_out(kind, good[kind] | keyed) or {"extra": 1}
                    code = link.ask(kind, **(odd := with_odd_value(fields, chance))).get("code")
                    codes[code] += 1
                    failed += [(kind, code, odd)] * (code in ("internal", "unavailable", "damaged"))
                noise = with_noise(json.dumps({"type": "read_events", "room": room}), chance)
                link.ws.send(chance.choice([noise, noise.encode(), chance.randbytes(20)]))
            link.ask("enact", policy={})
            link.ask("stop", lift=True)
    assert codes[None] > 50 < codes["invalid"]
    assert (failed, complaints) == ([], [])
