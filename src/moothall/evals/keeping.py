"""A past room as a case."""

import json
from pathlib import Path
from typing import Any

from moothall.client.crew import fetch_inputs
from moothall.client.passages import line
from moothall.errors import SetupError
from moothall.evals import history
from moothall.privacy.redactor import Redactor
from moothall.privacy.values import restored_file
from moothall.protocol import facts, link
from moothall.protocol.content import Artifact
from moothall.reading.records import read_records
from moothall.reading.text import text_of
from moothall.rules.fold import replay
from moothall.store.originals import Originals

_EARLIER = "earlier conversation.txt"


async def keep(hub: link.Link, room: str, path: Path, expected: str | None) -> dict[str, Any]:
    """Add it to a JSON Lines file. Its files go into a folder beside that."""
    before = _lines_without(room, path)
    if not (events := await history.readable(hub, room)):
        raise SetupError(f"Room {room} is unknown, erased or not yours. Name another.")
    state, known, redactor = replay(events), [e.fact for e in events], Redactor((), Originals())
    folder = f"{path.stem}_files/{room}"

    def saved(file: Artifact, place: str) -> str:
        file = restored_file(file, redactor.originals_in(f"{file.name} {text_of(file)}"))
        target = path.parent / (name := f"{folder}/{place}/{file.name}")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        return name

    inputs, files = dict[str, Any](), list[str]()
    for number, given in enumerate(await fetch_inputs(hub, room, state.inputs), 1):
        if (file := given.artifact) and file.name == given.name:
            files.append(saved(file, "files"))
        else:
            inputs[given.name] = {"file": saved(file, f"input{number}")} if file else given.text
    if earlier := [m for fact in known if isinstance(fact, facts.Recalled) for m in fact.messages]:
        files.append(saved(Artifact.of(_EARLIER, "\n".join(map(line, earlier))), "files"))

    result = await hub.request(link.ReadResult(room=room))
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
    case = {k: redactor.restored(v) for k, v in case.items() if v not in (None, "", [], {})}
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
