"""Verify an export or a receipt offline, and name the first thing in it that is wrong."""

import base64
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from moothall.errors import SetupError, require_format
from moothall.protocol.log.events import GENESIS, Event
from moothall.protocol.log.export import EXPORT_FORMAT, ExportSeal
from moothall.protocol.log.facts import Asked, Ended, Passed, artifacts_in
from moothall.protocol.log.receipts import RECEIPT_FORMAT, Receipt
from moothall.protocol.log.signing import has_valid_signature
from moothall.protocol.values import JsonObject, Value, digest_of, sha256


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
    files: list[str] = []
    """Those beside a lone receipt that are what it was signed for."""
    unconfirmed: int = 0
    """How many values in them stand for placeholders on the asker's word alone."""


class FileComparison(NamedTuple):
    """The delivered files that are at hand, held to their receipt."""

    files: Mapping[str, bool]
    """Whether each is unchanged."""
    unconfirmed: int


class _Broken(Exception):
    pass


@dataclass
class _Contents:
    events: list[Event] = field(default_factory=list)
    blobs: set[str] = field(default_factory=set)
    seal: JsonObject | None = None
    unreadable: str = ""


def verify_export(text: str, trusted_key: str | None = None) -> Verification:
    lines = [line for line in text.split("\n") if line.strip()]
    room = _room_in_header(lines[0] if lines else "")
    contents = _read(lines[1:])
    try:
        _follow_chain(contents.events)
        seal, key = _open_seal(contents, room)
        _require_key(key, trusted_key)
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


def parse_receipt(text: str) -> JsonObject | None:
    """As `--out` saves it."""
    try:
        signed: JsonObject = json.loads(text, object_pairs_hook=_without_twins)
        format_ = signed["format"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    require_format("This receipt", format_, RECEIPT_FORMAT)
    return signed if str(format_).startswith("moothall-receipt/") else None


def verify_receipt(
    signed: JsonObject, trusted_key: str | None, compare: Callable[[Receipt], FileComparison]
) -> Verification:
    try:
        if not has_valid_signature(signed):
            raise _Broken("the receipt was changed")
        receipt = Receipt.model_validate(signed)
        _require_key(receipt.key, trusted_key)
        files, unconfirmed = compare(receipt)
        if changed := [name for name, same in files.items() if not same]:
            raise _Broken(f"{changed[0]} is not what the receipt was signed for")
    except (_Broken, ValidationError) as problem:
        why = str(problem) if isinstance(problem, _Broken) else "it is no receipt of a hub's"
        return Verification(intact=False, problem=why)
    return Verification(
        intact=True,
        trusted=trusted_key is not None,
        room=receipt.room,
        key=receipt.key,
        receipt=receipt,
        files=list(files),
        unconfirmed=unconfirmed,
    )


def _require_key(key: str, trusted_key: str | None) -> None:
    if trusted_key is not None and trusted_key.strip().lower() != key:
        raise _Broken(f"it is signed by {key}, not by the key that you gave")


def _room_in_header(line: str) -> str:
    try:
        header = from_json(line)
        format_, room = header["format"], str(header.get("room"))
    except (ValueError, LookupError, TypeError, RecursionError):
        format_ = None
    require_format("This export", format_, EXPORT_FORMAT)
    if format_ != EXPORT_FORMAT:
        raise SetupError(
            "This is not an export or a receipt. Make one with `moothall export ROOM`."
        )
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
        if not event.is_intact or event.outline is not None:
            raise _Broken(f"event {seq} was changed")
        if event.seq < seq:
            raise _Broken(f"event {event.seq} stands twice")
        if event.seq > seq:
            moved = any(other.seq == seq for other in events)
            raise _Broken(f"event {seq} was {'reordered' if moved else 'dropped'}")
        if event.prev != head:
            raise _Broken(f"event {max(seq - 1, 1)} was changed")
        head = event.hash


def _open_seal(contents: _Contents, room: str) -> tuple[ExportSeal, str]:
    events, signed = contents.events, contents.seal
    if contents.unreadable:
        raise _Broken(contents.unreadable)
    if signed is None:
        raise _Broken(f"the end is cut off after event {len(events)}: the seal is missing")
    try:
        seal = ExportSeal.model_validate(signed, extra="ignore")
    except ValueError:
        raise _Broken("the seal was changed") from None
    if not has_valid_signature(signed) or seal.room != room:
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
        except ValueError:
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
    if not (isinstance(signed, dict) and has_valid_signature(signed) and receipt.key == key):
        raise _Broken("the receipt is not signed by the hub that signed the export")
    goals = [sha256(e.fact.goal.encode()) for e in events if isinstance(e.fact, Asked)]
    answers = [e.fact.content for e in events if isinstance(e.fact, Passed)]
    if not (
        answers
        and (receipt.room, receipt.head, [receipt.goal]) == (last.room, last.prev, goals)
        and receipt.answer == sha256(answers[-1].text.encode())
        and receipt.data == (None if (data := answers[-1].data) is None else digest_of(data))
        and receipt.artifacts == answers[-1].artifacts
    ):
        raise _Broken("the receipt is for another goal, answer or log")
    return receipt
