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
from moothall.protocol.log.facts import Asked, Ended, Passed, Snapshotted, artifacts_in
from moothall.protocol.log.receipts import RECEIPT_FORMAT, Receipt
from moothall.protocol.log.signing import has_valid_signature
from moothall.protocol.values import JsonObject, Value, digest_of, sha256


class Verification(Value):
    """The outcome of verifying an export or a receipt."""

    intact: bool
    problem: str = ""
    """The first thing that is wrong, unless it is intact."""
    trusted: bool = False
    """Whether the signer is the key that the caller gave. Anyone can sign with some key."""
    room: str = ""
    key: str = ""
    events: int = 0
    withheld: int = 0
    """How many events came without their bodies."""
    receipt: Receipt | None = None
    files: list[str] = []
    """For a receipt: the files beside it that match it."""
    unconfirmed: int = 0
    """How many values in those files replace placeholders on the asker's word alone."""


class FileComparison(NamedTuple):
    """How the delivered files at hand compare with their receipt."""

    files: Mapping[str, bool]
    """By name, whether each is unchanged."""
    unconfirmed: int


class _Broken(Exception):
    """The export or receipt is not as it was signed. The message says what is wrong."""


@dataclass
class _Contents:
    """The lines of an export, parsed as far as they can be."""

    events: list[Event] = field(default_factory=list)
    blobs: set[str] = field(default_factory=set)
    seal: JsonObject | None = None
    unreadable: str = ""


def verify_export(text: str, trusted_key: str | None = None) -> Verification:
    """Verify an export's chain, seal, files and receipt. Raise SetupError if it is no export."""
    lines = [line for line in text.split("\n") if line.strip()]
    room = _room_in_header(lines[0] if lines else "")
    contents = _parse_lines(lines[1:])
    try:
        _verify_chain(contents.events)
        seal, key = _verify_seal(contents, room)
        _require_key(key, trusted_key)
        _verify_artifacts(contents)
        receipt = _verify_last_receipt(contents.events, key)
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


def verify_delivery(events: Sequence[Event], hub_key: str) -> Verification:
    """Verify a log as it was read from a hub: its chain, and the receipt that ends it."""
    try:
        # An event whose words are withheld from this reader comes with an outline of them.
        _verify_chain([event.model_copy(update={"outline": None}) for event in events])
        receipt = _verify_last_receipt(events, hub_key)
    except _Broken as problem:
        return Verification(intact=False, problem=str(problem))
    return Verification(intact=True, trusted=True, key=hub_key, receipt=receipt)


def parse_receipt(text: str) -> JsonObject | None:
    """Return the receipt that `--out` saved as this text, or None if the text is no receipt."""
    try:
        signed: JsonObject = json.loads(text, object_pairs_hook=_refuse_duplicate_keys)
        format_ = signed["format"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    require_format("This receipt", format_, RECEIPT_FORMAT)
    return signed if str(format_).startswith("moothall-receipt/") else None


def verify_receipt(
    signed: JsonObject, trusted_key: str | None, compare: Callable[[Receipt], FileComparison]
) -> Verification:
    """Verify a receipt's signature, and through `compare` the files that were delivered with it."""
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
        format_ = header["format"]
        room = str(header.get("room"))
    except (ValueError, LookupError, TypeError, RecursionError):
        format_ = None
    require_format("This export", format_, EXPORT_FORMAT)
    if format_ != EXPORT_FORMAT:
        raise SetupError(
            "This is not an export or a receipt. Make one with `moothall export ROOM`."
        )
    return room


def _parse_lines(lines: Iterable[str]) -> _Contents:
    contents = _Contents()
    for line in lines:
        if contents.seal is not None:
            contents.unreadable = "something was added after the seal"
            break
        try:
            match json.loads(line, object_pairs_hook=_refuse_duplicate_keys):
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


def _refuse_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    # A key that occurs twice shows one value to a person and another to a parser.
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key occurs twice")
    return fields


def _verify_chain(events: Sequence[Event]) -> None:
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


def _verify_seal(contents: _Contents, room: str) -> tuple[ExportSeal, str]:
    events = contents.events
    signed = contents.seal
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


def _verify_artifacts(contents: _Contents) -> None:
    for event in contents.events:
        for artifact in artifacts_in(event.fact):
            if artifact.digest not in contents.blobs:
                raise _Broken(f"{artifact.name} of event {event.seq} was changed or dropped")


def _verify_last_receipt(events: Sequence[Event], key: str) -> Receipt | None:
    last = events[-1]
    receipt = last.fact.receipt if isinstance(last.fact, Ended) else None
    if receipt is None:
        return None
    signed = (last.body or {})["receipt"]
    if not (isinstance(signed, dict) and has_valid_signature(signed) and receipt.key == key):
        raise _Broken("the receipt is not signed by the hub that the log is from")
    known = [event.fact for event in events]
    goals = [sha256(fact.goal.encode()) for fact in known if isinstance(fact, Asked)]
    answers = [fact.content for fact in known if isinstance(fact, Passed)]
    trees = (fact.snapshot.starting_tree for fact in known if isinstance(fact, Snapshotted))
    answer = answers[-1] if answers else None
    if not (
        answer
        and (receipt.room, receipt.head, [receipt.goal]) == (last.room, last.prev, goals)
        and receipt.answer == sha256(answer.text.encode())
        and receipt.data == (None if answer.data is None else digest_of(answer.data))
        and receipt.artifacts == answer.artifacts
        and receipt.workspace == next(trees, None)
    ):
        raise _Broken("the receipt is for another goal, answer or log")
    return receipt
