"""The hash-chained log.

The chain covers envelopes only, and an envelope holds the digest of its salted body. So a body can
be withheld from a reader, who can neither guess it nor stop verifying the chain.
"""

from collections.abc import Sequence
from functools import cached_property
from operator import not_
from typing import Any, NamedTuple

from pydantic import Field
from pydantic_core import to_json

from moothall.protocol.log import directory, oversight, studies  # noqa: F401  (they add to FACTS)
from moothall.protocol.log.facts import FACTS, Fact, artifacts_in
from moothall.protocol.values import Value, digest_of, sha256

GENESIS = "0" * 64

Audience = tuple[str, ...] | None
"""The members who may read an event, or None for all of them."""


class Entry(NamedTuple):
    """A fact that the rules have decided on, not yet sealed into the log."""

    actor: str
    fact: Fact
    audience: Audience = None


class Event(Value):
    """One fact about a room."""

    room: str
    seq: int
    """From 1, without gaps."""
    time: int
    """Milliseconds since 1970, UTC."""
    actor: str
    """A member's handle, `hub`, or `@` and the name of a person's token."""
    kind: str
    audience: Audience
    digest: str
    prev: str
    hash: str
    body: dict[str, Any] | None
    """The fact's fields and a `salt`, or null if withheld from this reader."""
    outline: dict[str, Any] | None = Field(None, exclude_if=not_)
    """In place of a body that is withheld from the room's asker: the same without its secrets.
    In place of one that quoted an erased room: the same without that room's words.
    No digest covers it, and no export holds it."""

    @classmethod
    def from_envelope(
        cls, envelope: Sequence[Any], hash_: str, body: dict[str, Any] | None
    ) -> "Event":
        return cls(**dict(zip(_ENVELOPE, envelope, strict=True)), hash=hash_, body=body)

    @property
    def encoded_body(self) -> bytes:
        """The body as it is stored. It keeps the order of its keys, such as a room's members."""
        return to_json(self.body)

    @cached_property
    def fact(self) -> Fact | None:
        """The body or its outline as a typed value, without whatever a newer hub has added."""
        fields = self.outline if self.body is None else self.body
        if fields is None or self.kind not in FACTS:
            return None
        return FACTS[self.kind].model_validate(fields, extra="ignore")

    def withheld(self, outline: Fact | None = None) -> "Event":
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
    """Where a room's log ends."""

    room: str
    seq: int = 0
    hash: str = GENESIS


def hash_envelope(envelope: Sequence[Any]) -> str:
    """An envelope holds no object and no fraction, so this quicker JSON is canonical too."""
    return sha256(to_json(envelope))


def seal(entry: Entry, after: LogHead, time: int, salt: str) -> Event:
    actor, fact, audience = entry
    body = fact.model_dump(mode="json")
    body["salt"] = salt
    kind = type(fact).__name__.lower()
    envelope = (after.room, after.seq + 1, time, actor, kind, audience, digest_of(body), after.hash)
    event = Event.from_envelope(envelope, hash_envelope(envelope), body)
    if not artifacts_in(fact):  # it would keep their bytes alive
        vars(event)["fact"] = fact
    return event
