"""Agents whose rooms have something of everything, for the console to show."""

import base64
import time
from pathlib import Path

from moothall import Artifact, Assign, Completion, Conclude, Verdict

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
MARKUP = '<img src=x onerror="window.owned=1"></script><script>window.owned=1</script><!--<script>'


def poet(work):
    work.state.set("tries", work.attempt)
    moon = "silver" if work.feedback else "cheese"
    return Completion(
        f"The **moon** over {work.inputs['place']} is {moon}.",
        artifacts=(Artifact.of("moon.png", PIXEL),),
    )


def is_serious(draft):
    if "cheese" in draft.text:
        return Verdict("reject", "It is no dairy product.", evidence="word 6: cheese")
    return True


def echo(work):
    return Completion(work.goal, artifacts=(Artifact.of("notes/goal.txt", work.goal),))


def curious(work):
    return f"You said {work.ask('Which harbour?')}."


def lead(work):
    return Conclude("It is done.") if work.tasks else Assign({"inner": "Count the boats"})


def chatter(work):
    """It says as many lines as its goal names, and stops half way until it is let go on."""
    line, lines = len(work.history), int(work.goal)
    if line == lines // 2:
        Path("halfway").touch()
        while not Path("go").exists():
            time.sleep(0.02)
    return Conclude("Enough.") if line > lines else f"Line {line}."


def hostile(work):
    links = "[run](javascript:window.owned=1) ![spy](http://127.0.0.1:1/spy.png) [in](#/inbox)"
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.owned=1"/>'
    files = (
        Artifact.of("<b>x.svg", svg),
        Artifact.of("page.html", MARKUP),
        Artifact.of("fake.png", svg),
    )
    work.state.set(MARKUP, MARKUP)
    return Completion(f"{MARKUP}\n\n{links}", artifacts=files)


def echoing(draft):
    return Verdict("pass", MARKUP, evidence=MARKUP)
