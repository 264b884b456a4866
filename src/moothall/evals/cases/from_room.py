"""Save a past room as a case, so that an eval can give a team the same again."""

import json
from pathlib import Path
from typing import Any

from moothall.client.redacting_link import RedactingLink
from moothall.client.room_log import RoomLog
from moothall.config.records import read_records
from moothall.errors import SetupError
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.work.content import Artifact
from moothall.runtime.prompts.passages import format_message

_EARLIER = "earlier conversation.txt"


async def save_room_as_case(
    hub: RedactingLink, room: str, path: Path, expected: str | None
) -> dict[str, Any]:
    """Append the room to a JSON Lines file, put its files in a folder beside that, and return it.

    Placeholders are replaced with their originals.
    """
    existing = _read_existing(path, room)
    log = await RoomLog.find(hub, room)
    if log is None:
        raise SetupError(f"Room {room} is unknown, erased or not yours. Name another.")
    if log.state.workspace:
        raise SetupError(f"Room {room} has a workspace, which a case cannot hold. Name another.")
    logged = [event.fact for event in log.events]
    restorer = hub.restorer_for(room)
    folder = f"{path.stem}_files/{room}"

    async def save_file(file: Artifact, subfolder: str) -> str:
        file = await restorer.restore_file(file)
        name = f"{folder}/{subfolder}/{file.name}"
        (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (path.parent / name).write_bytes(file.content)
        return name

    inputs: dict[str, Any] = {}
    files: list[str] = []
    for number, given in enumerate(await log.fetch_inputs(hub), 1):
        if given.artifact is None:
            inputs[given.name] = given.text
        elif given.artifact.name == given.name:
            files.append(await save_file(given.artifact, "files"))
        else:
            inputs[given.name] = {"file": await save_file(given.artifact, f"input{number}")}
    recalled = (fact for fact in logged if isinstance(fact, facts.Recalled))
    if earlier := [format_message(message) for fact in recalled for message in fact.messages]:
        files.append(await save_file(Artifact.of(_EARLIER, "\n".join(earlier)), "files"))
    if any(name.count("/") > 3 for name in files):
        files = [f"{folder}/files"]  # only naming their folder keeps a name such as src/app.py

    result = await hub.request(requests.ReadResult(room=room))
    # Data goes in a list of acceptable answers, or a list of its own would be taken for one.
    delivered = result.answer if result.data is None else [result.data]
    fields: dict[str, Any] = {
        "id": room,
        **log.state.asked.model_dump(include={"goal", "instruction", "data", "metadata"}),
        "inputs": inputs,
        "files": files,
        "replies": [fact.text for fact in logged if isinstance(fact, facts.Replied)],
        "expected": delivered if expected is None else expected,
    }
    filled = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
    case = await restorer.restore(filled)

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="ascii", newline="") as lines:
        if existing and not existing.endswith(b"\n"):
            lines.write("\n")
        lines.write(json.dumps(case) + "\n")
    return case


def _read_existing(path: Path, room: str) -> bytes:
    """Return what the file holds so far. Raise a SetupError if the room cannot be added to it."""
    existing = path.read_bytes() if path.exists() else b""
    if path.suffix.lower() not in (".jsonl", ".ndjson") or b"\0" in existing:
        raise SetupError(f"A case cannot be added to {path}. Name a .jsonl file, in UTF-8.")
    records = read_records(path, "cases") if existing.strip() else []
    if any(record.fields.get("id") == room for record in records):
        raise SetupError(f"{path} has room {room} already. Remove its line to save it again.")
    return existing
