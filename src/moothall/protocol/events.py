"""The hash-chained log.

The chain covers envelopes only, and an envelope holds the digest of its salted body. So a body can
be withheld from a reader, who can neither guess it nor stop verifying the chain.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from moothall.protocol import directory, oversight  # noqa: F401  (they add to FACTS)
from moothall.protocol.facts import FACTS, Fact
from moothall.protocol.values import Value, digest_of

GENESIS = "0" * 64

Audience = tuple[str, ...] | None
"""The members who may read an event, or None for all of them. The asker may read every event."""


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

    @cached_property
    def fact(self) -> Fact | None:
        """The body as a typed value."""
        if self.body is None:
            return None
        fields = {name: value for name, value in self.body.items() if name != "salt"}
        return FACTS[self.kind].model_validate(fields)

    @property
    def intact(self) -> bool:
        """Whether the body still matches the envelope, and the envelope its hash."""
        envelope = [getattr(self, name) for name in _ENVELOPE]
        try:
            return self.hash == digest_of(envelope) and (
                self.body is None or self.digest == digest_of(self.body)
            )
        except ValueError:
            return False


_ENVELOPE = ("room", "seq", "time", "actor", "kind", "audience", "digest", "prev")


class Head(NamedTuple):
    """Where a room's log ends."""

    room: str
    seq: int = 0
    hash: str = GENESIS


def seal(entry: Entry, after: Head, time: int, salt: str) -> Event:
    body = {**entry.fact.model_dump(mode="json"), "salt": salt}
    kind = type(entry.fact).__name__.lower()
    envelope = [
        *(after.room, after.seq + 1, time),
        *(entry.actor, kind, entry.audience, digest_of(body), after.hash),
    ]
    fields = dict(zip(_ENVELOPE, envelope, strict=True))
    return Event.model_validate({**fields, "hash": digest_of(envelope), "body": body})


@dataclass(frozen=True)
class Reader:
    """Someone who looks at a room. Streams, downloads and exports all go by what it `admits`."""

    handles: frozenset[str] = frozenset()
    sees_all: bool = False

    def admits(self, audience: Audience) -> bool:
        return self.sees_all or audience is None or not self.handles.isdisjoint(audience)

    def view(self, event: Event) -> Event:
        if self.admits(event.audience):
            return event
        # Built anew, because a copy would bring the cached fact along.
        return Event(**event.model_dump(exclude={"body"}), body=None)
