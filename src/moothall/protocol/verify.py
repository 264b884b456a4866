"""Verify an export offline, and name the first thing in it that is wrong."""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pydantic_core import from_json

from moothall.errors import SetupError
from moothall.protocol.events import GENESIS, Event
from moothall.protocol.export import FORMAT, Seal
from moothall.protocol.facts import Asked, Ended, Passed, artifacts_in
from moothall.protocol.receipts import Receipt
from moothall.protocol.signing import is_signed
from moothall.protocol.values import JsonObject, Value, sha256


class Verification(Value):
    intact: bool
    problem: str = ""
    trusted: bool = False
    """Whether the signer is the key that the caller gave. Anyone can sign with some key."""
    room: str = ""
    key: str = ""
    events: int = 0
    withheld: int = 0
    receipt: Receipt | None = None


class _Broken(Exception):
    pass


@dataclass
class _Contents:
    events: list[Event] = field(default_factory=list)
    blobs: set[str] = field(default_factory=set)
    seal: JsonObject | None = None
    unreadable: str = ""


def verify(text: str, trusted_key: str | None = None) -> Verification:
    lines = [line for line in text.split("\n") if line.strip()]
    room = _room_in_header(lines[0] if lines else "")
    contents = _read(lines[1:])
    try:
        _follow_chain(contents.events)
        seal, key = _open_seal(contents, room)
        if trusted_key is not None and trusted_key.strip().lower() != key:
            raise _Broken(f"it is signed by {key}, not by the key that you gave")
        _find_artifacts(contents)
        receipt = _match_receipt(contents.events, key)
    except _Broken as problem:
        return Verification(intact=False, problem=str(problem), room=room)
    return Verification(
        intact=True,
        trusted=trusted_key is not None,
        room=room,
        key=key,
        events=seal.events,
        withheld=len(seal.withheld),
        receipt=receipt,
    )


def _room_in_header(line: str) -> str:
    try:
        header = from_json(line)
        format_, room = str(header["format"]), str(header["room"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SetupError(
            "This is not an export: its header is missing. Make one with `moothall export ROOM`."
        ) from None
    if format_ != FORMAT:
        raise SetupError(f"This export has format {format_}, not {FORMAT}. Upgrade Moothall.")
    return room


def _read(lines: Iterable[str]) -> _Contents:
    contents = _Contents()
    for line in lines:
        if contents.seal is not None:
            contents.unreadable = "something was added after the seal"
            break
        try:
            match json.loads(line, object_pairs_hook=_without_twins):
                case {"seal": dict(seal)}:
                    contents.seal = seal
                case {"artifact": str(digest), "base64": str(encoded)}:
                    if sha256(base64.b64decode(encoded, validate=True)) == digest:
                        contents.blobs.add(digest)
                case fields:
                    contents.events.append(Event.model_validate(fields))
        except (ValueError, RecursionError):
            last = len(contents.events)
            contents.unreadable = f"what follows event {last} was changed or cut off"
            break
    return contents


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    # A key that stands twice shows one value to a person and another to a parser.
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key stands twice")
    return fields


def _follow_chain(events: Sequence[Event]) -> None:
    head = GENESIS
    for seq, event in enumerate(events, start=1):
        if not event.intact:
            raise _Broken(f"event {seq} was changed")
        if event.seq < seq:
            raise _Broken(f"event {event.seq} stands twice")
        if event.seq > seq:
            moved = any(other.seq == seq for other in events)
            raise _Broken(f"event {seq} was {'reordered' if moved else 'dropped'}")
        if event.prev != head:
            raise _Broken(f"event {max(seq - 1, 1)} was changed")
        head = event.hash


def _open_seal(contents: _Contents, room: str) -> tuple[Seal, str]:
    events, signed = contents.events, contents.seal
    if contents.unreadable:
        raise _Broken(contents.unreadable)
    if signed is None:
        raise _Broken(f"the end is cut off after event {len(events)}: the seal is missing")
    try:
        seal = Seal.model_validate({name: signed.get(name) for name in Seal.model_fields})
    except ValueError:
        raise _Broken("the seal was changed") from None
    if not is_signed(signed) or seal.room != room:
        raise _Broken("the seal or the header was changed")
    if len(events) < seal.events:
        raise _Broken(f"event {len(events) + 1} was dropped, and the end is cut off with it")
    if len(events) > seal.events:
        raise _Broken(f"event {seal.events + 1} was added")
    if not events or events[-1].hash != seal.head:
        raise _Broken(f"event {seal.events} was changed, or the chain up to it was rewritten")
    for event in events:
        if event.body is None and event.seq not in seal.withheld:
            raise _Broken(f"event {event.seq} was changed: its body was removed")
        try:
            _ = event.fact
        except (ValueError, KeyError):
            raise _Broken(f"event {event.seq} is not a {event.kind} event") from None
    return seal, str(signed["key"])


def _find_artifacts(contents: _Contents) -> None:
    for event in contents.events:
        for artifact in artifacts_in(event.fact):
            if artifact.digest not in contents.blobs:
                raise _Broken(f"{artifact.name} of event {event.seq} was changed or dropped")


def _match_receipt(events: Sequence[Event], key: str) -> Receipt | None:
    last = events[-1]
    if not isinstance(last.fact, Ended) or (receipt := last.fact.receipt) is None:
        return None
    signed = (last.body or {})["receipt"]
    if not (isinstance(signed, dict) and is_signed(signed) and receipt.key == key):
        raise _Broken("the receipt is not signed by the hub that signed the export")
    goals = [sha256(e.fact.goal.encode()) for e in events if isinstance(e.fact, Asked)]
    answers = [e.fact.content for e in events if isinstance(e.fact, Passed)]
    if not (
        answers
        and (receipt.room, receipt.head, [receipt.goal]) == (last.room, last.prev, goals)
        and receipt.answer == sha256(answers[-1].text.encode())
        and receipt.artifacts == answers[-1].artifacts
    ):
        raise _Broken("the receipt is for another goal, answer or log")
    return receipt
