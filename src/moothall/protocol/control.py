"""What a client can ask of the hub in order to oversee it."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from moothall.protocol.cards import Role
from moothall.protocol.directory import Token
from moothall.protocol.link import Cursor, PageSize, Request
from moothall.protocol.policy import Policy
from moothall.protocol.results import Account, Page
from moothall.protocol.strings import Identifier, Reference
from moothall.protocol.trust import Assessment
from moothall.protocol.uses import Key
from moothall.protocol.values import Value, sha256

Words = Annotated[str, StringConstraints(max_length=10_000)]
ERASURES_AT_ONCE = 1000


class Pause(Request[None]):
    """Stop a room's work until it is resumed. For a child room, that is the room at the top."""

    type: Literal["pause"] = "pause"
    room: Identifier
    reason: Words = ""


class Guide(Request[None]):
    type: Literal["guide"] = "guide"
    room: Identifier
    text: Words
    to: Reference | None = None


class Dismiss(Request[None]):
    """Remove a member; or, given a `successor` on the hub, replace it."""

    type: Literal["dismiss"] = "dismiss"
    room: Identifier
    member: Reference
    successor: Reference | None = None


class Approve(Request[None]):
    """Approve what a question asks, or refuse it."""

    type: Literal["approve"] = "approve"
    room: Identifier
    question: int
    approves: bool = True
    text: Words = ""


class Erasure(Value):
    follow_ups: tuple[Identifier, ...]
    """The rooms that followed up on it, and have been erased with it."""


class Erase(Request[Erasure]):
    """Destroy the content of a room, of its child rooms and follow-ups, and every copy of it.

    It is refused as `unavailable` for as long as any of that is still in the hub's files.
    """

    type: Literal["erase"] = "erase"
    room: Identifier


class ListErased(Request[list[Identifier]]):
    """The SHA-256 digests of the ids of the next 1,000 erased rooms."""

    type: Literal["list_erased"] = "list_erased"
    after: Annotated[Identifier, Field(max_length=64)] = ""
    """The last digest that you have dealt with."""


def erased_as(room: str) -> str:
    """Anyone may learn of an erasure, but can tell its room only by knowing that already."""
    return sha256(room.encode(errors="replace"))


class Quarantine(Request[None]):
    type: Literal["quarantine"] = "quarantine"
    handle: Identifier
    reason: Words = ""
    lift: bool = False


class Stop(Request[dict[str, str]]):
    """Pause every room, and open no more. Lifting it resumes them.

    The reply says, for each room that stayed as it was, why.
    """

    type: Literal["stop"] = "stop"
    reason: Words = ""
    lift: bool = False


class Enact(Request[None]):
    type: Literal["enact"] = "enact"
    policy: Policy


class ReadPolicy(Request[Policy]):
    type: Literal["read_policy"] = "read_policy"


class Alert(Request[None]):
    """Report that an event has tripped a rule. The policy says what follows."""

    type: Literal["alert"] = "alert"
    room: Identifier
    seq: Cursor
    rule: Key
    text: Words
    member: Identifier | None = None


class Assess(Request[Assessment]):
    """Put the probes to an agent. Send it again, with the same key, until none is running."""

    type: Literal["assess"] = "assess"
    handle: Identifier
    key: Key


class Audit(Request[Page]):
    """Search every log. Without `after`, it gives the latest events that match."""

    type: Literal["audit"] = "audit"
    room: Identifier | None = None
    actor: Identifier | None = None
    """A member, an agent's handle on the hub, or the name of a token."""
    kinds: Annotated[tuple[Identifier, ...], Field(max_length=100)] = ()
    since: Cursor = 0
    until: Cursor | None = None
    after: Cursor | None = None
    before: Cursor | None = None
    limit: PageSize = 100
    wait: Annotated[float, Field(ge=0, le=60)] = 0
    """Seconds to wait for a match `after` the cursor."""


class ReadAccount(Request[Account]):
    type: Literal["read_account"] = "read_account"
    room: Identifier


class ListTokens(Request[list[Token]]):
    type: Literal["list_tokens"] = "list_tokens"


class IssueToken(Request[Token]):
    """Each request makes another token."""

    type: Literal["issue_token"] = "issue_token"
    name: Identifier
    role: Role
    seconds: Annotated[float, Field(gt=0, le=1e10)] | None = None


class RevokeTokens(Request[None]):
    type: Literal["revoke_tokens"] = "revoke_tokens"
    name: Identifier


class IssueTicket(Request[Token]):
    """A secret with which one browser can sign in as you, for the next twelve hours."""

    type: Literal["issue_ticket"] = "issue_ticket"
