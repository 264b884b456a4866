"""Write a room as one file that can be verified offline.

The file is JSON Lines: a header, each event, each artifact, and a seal in which the hub signs the
hash of the last event.
"""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from moothall.protocol.log.events import Event
from moothall.protocol.log.signing import Signer
from moothall.protocol.values import JsonObject, Value

EXPORT_FORMAT: Literal["moothall-export/1"] = "moothall-export/1"


class ExportSeal(Value):
    """The signed last line of an export, which says where the log ends."""

    format: Literal["moothall-export/1"] = EXPORT_FORMAT
    room: str
    events: int
    head: str
    withheld: list[int]
    """The events whose bodies were not for this reader, so that no other body can be removed."""


def export_lines(
    events: Sequence[Event], blobs: Mapping[str, bytes], signer: Signer
) -> Iterator[str]:
    """Yield the lines of a room's export. `blobs` holds its artifacts' content by digest."""
    last = events[-1]
    withheld = [event.seq for event in events if event.body is None]
    seal = ExportSeal(room=last.room, events=last.seq, head=last.hash, withheld=withheld)
    yield _line({"format": EXPORT_FORMAT, "room": last.room})
    for event in events:
        yield _line(event.model_dump(mode="json", exclude={"outline"}))
    for digest, content in blobs.items():
        yield _line({"artifact": digest, "base64": base64.b64encode(content).decode()})
    yield _line({"seal": signer.sign(seal.model_dump(mode="json"))})


def _line(value: JsonObject) -> str:
    # ASCII, so that no shell's redirection can re-encode it into something else.
    return json.dumps(value, ensure_ascii=True)
