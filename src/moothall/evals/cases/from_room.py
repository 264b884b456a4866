"""A past room as a case."""

import json
from pathlib import Path
from typing import Any

from moothall.client.artifacts import fetch_inputs
from moothall.client.redacting_link import RedactingLink
from moothall.config.records import read_records
from moothall.errors import SetupError
from moothall.evals import history
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.work.content import Artifact
from moothall.rules.fold import replay
from moothall.runtime.prompts.passages import format_message

_EARLIER = "earlier conversation.txt"


async def save_room_as_case(
    hub: RedactingLink, room: str, path: Path, expected: str | None
) -> dict[str, Any]:
    """Add it to a JSON Lines file. Its files go into a folder beside that."""
    before = _lines_without(room, path)
    if not (events := await history.readable(hub, room)):
        raise SetupError(f"Room {room} is unknown, erased or not yours. Name another.")
    state, known, restorer = replay(events), [e.fact for e in events], hub.restorer_for(room)
    folder = f"{path.stem}_files/{room}"

    async def saved(file: Artifact, place: str) -> str:
        file = await restorer.restore_file(file)
        target = path.parent / (name := f"{folder}/{place}/{file.name}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        return name

    inputs, files = dict[str, Any](), list[str]()
    for number, given in enumerate(await fetch_inputs(hub, room, state.inputs), 1):
        if (file := given.artifact) and file.name == given.name:
            files.append(await saved(file, "files"))
        elif file:
            inputs[given.name] = {"file": await saved(file, f"input{number}")}
        else:
            inputs[given.name] = given.text
    if earlier := [m for fact in known if isinstance(fact, facts.Recalled) for m in fact.messages]:
        files.append(
            await saved(Artifact.of(_EARLIER, "\n".join(map(format_message, earlier))), "files")
        )

    result = await hub.request(requests.ReadResult(room=room))
    delivered = result.answer if result.data is None else [result.data]  # the one that will do
    case: dict[str, Any] = {
        "id": room,
        **state.asked.model_dump(include={"goal", "instruction", "data", "metadata"}),
        "inputs": inputs,
        # Only their folder keeps a name such as src/app.py.
        "files": [f"{folder}/files"] if any(name.count("/") > 3 for name in files) else files,
        "replies": [fact.text for fact in known if isinstance(fact, facts.Replied)],
        "expected": delivered if expected is None else expected,
    }
    case = await restorer.restore({k: v for k, v in case.items() if v not in (None, "", [], {})})
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="ascii", newline="") as lines:
        lines.write("\n" * (before[-1:] not in b"\n") + json.dumps(case) + "\n")
    return case


def _lines_without(room: str, path: Path) -> bytes:
    before = path.read_bytes() if path.exists() else b""
    if path.suffix.lower() not in (".jsonl", ".ndjson") or b"\0" in before:
        raise SetupError(f"A case cannot be added to {path}. Name a .jsonl file, in UTF-8.")
    if before.strip() and any(r.fields.get("id") == room for r in read_records(path, "cases")):
        raise SetupError(f"{path} has room {room} already. Remove its line to save it again.")
    return before
