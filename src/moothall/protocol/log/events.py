"""Events, and the hash chain that links them into a log.

The chain covers only each event's envelope, which holds the digest of its salted body. So a body
can be withheld or erased: a reader cannot guess it, and can still verify the chain.
"""

from collections.abc import Sequence
from functools import cached_property
from operator import not_
from typing import Any, NamedTuple

from pydantic import Field
from pydantic_core import to_json

from moothall.protocol.log import (  # noqa: F401  (they add to FACTS)
    certifications,
    directory,
    oversight,
    saved_teams,
    studies,
)
from moothall.protocol.log.facts import FACTS, Fact, artifacts_in
from moothall.protocol.values import Value, digest_of, sha256

GENESIS = "0" * 64

Audience = tuple[str, ...] | None
"""The members who may read an event, or None for all of them."""


class Entry(NamedTuple):
    """A fact that the rules have decided on, not yet chained into the log."""

    actor: str
    fact: Fact
    audience: Audience = None


class Event(Value):
    """One entry in a log: an envelope that the hash chain covers, and a body with the fact."""

    room: str
    """The room, or other log, that it belongs to."""
    seq: int
    """Its number in the log: from 1, without gaps."""
    time: int
    """Milliseconds since 1970, UTC."""
    actor: str
    """A member's handle, `hub`, or `@` and the name of a person's token."""
    kind: str
    """The name of its fact, in lower case."""
    audience: Audience
    """The members who may read its body, or null for all of them."""
    digest: str
    """The SHA-256 of the body, as canonical JSON."""
    prev: str
    """The hash of the event before it."""
    hash: str
    """The SHA-256 of the envelope: all the fields above."""
    body: dict[str, Any] | None
    """The fact's fields and a `salt`, or null if withheld from this reader."""
    outline: dict[str, Any] | None = Field(None, exclude_if=not_)
    """Stands in for a missing body: the same fact without some of its words.

    Those are words that are withheld from the asker, or were quoted from an erased room. No digest
    covers the outline, and no export holds it.
    """

    @classmethod
    def from_envelope(
        cls, envelope: Sequence[Any], hash_: str, body: dict[str, Any] | None
    ) -> "Event":
        return cls(**dict(zip(_ENVELOPE, envelope, strict=True)), hash=hash_, body=body)

    @property
    def encoded_body(self) -> bytes:
        """The body as it is stored. Its keys keep their order, as a room's members must."""
        return to_json(self.body)

    @cached_property
    def fact(self) -> Fact | None:
        """The body or its outline as a typed value, without whatever a newer hub has added."""
        fields = self.outline if self.body is None else self.body
        if fields is None or self.kind not in FACTS:
            return None
        return FACTS[self.kind].model_validate(fields, extra="ignore")

    def withheld(self, outline: Fact | None = None) -> "Event":
        """Return a copy without its body, and with this outline in its place."""
        # Built anew, because a copy would bring the cached fact along.
        envelope = self.model_dump(exclude={"body", "outline"})
        return Event(**envelope, body=None, outline=outline and outline.model_dump(mode="json"))

    @property
    def is_intact(self) -> bool:
        """Whether the body still matches the envelope, and the envelope its hash."""
        envelope = [getattr(self, name) for name in _ENVELOPE]
        try:
            return self.hash == hash_envelope(envelope) and (
                self.body is None or self.digest == digest_of(self.body)
            )
        except ValueError:
            return False


_ENVELOPE = ("room", "seq", "time", "actor", "kind", "audience", "digest", "prev")


class LogHead(NamedTuple):
    """The last event of a log, which the next one is chained to."""

    room: str
    seq: int = 0
    hash: str = GENESIS


def hash_envelope(envelope: Sequence[Any]) -> str:
    """Hash an envelope. It holds no object or fraction, so this quick JSON is canonical."""
    return sha256(to_json(envelope))


def chain_entry(entry: Entry, after: LogHead, time: int, salt: str) -> Event:
    """Return the entry as the event that follows `after` in the chain."""
    actor, fact, audience = entry
    body = fact.model_dump(mode="json")
    body["salt"] = salt
    kind = type(fact).__name__.lower()
    envelope = (after.room, after.seq + 1, time, actor, kind, audience, digest_of(body), after.hash)
    event = Event.from_envelope(envelope, hash_envelope(envelope), body)
    # This spares parsing the body again. A fact with files would keep their bytes in memory.
    if not artifacts_in(fact):
        vars(event)["fact"] = fact
    return event
