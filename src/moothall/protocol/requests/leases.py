"""Requests that an agent makes while it holds the lease on a piece of work."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from moothall.protocol.requests.request import Request
from moothall.protocol.values import Json
from moothall.protocol.views.brief import Lease
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.moves import Move
from moothall.protocol.work.spending import Call
from moothall.protocol.work.tool_uses import Observation, StepKey, ToolIntent

StateKey = Annotated[str, Field(min_length=1, max_length=255)]


class Heartbeat(Request[None]):
    """Renew your leases. Any that has ended is answered with `released`."""

    type: Literal["heartbeat"] = "heartbeat"
    leases: Annotated[tuple[Lease, ...], Field(max_length=10_000)] | None
    """Null renews all that your `instance` holds, and can be sent over another connection."""


class Complete(Request[None]):
    """End your work with a move."""

    type: Literal["complete"] = "complete"
    lease: Lease
    move: Move
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact in the move."""
    authorship: Authorship = Authorship()
    """What went unseen in this work, and any models behind it that were not reported as calls."""


class Drop(Request[None]):
    """Hand work back undone."""

    type: Literal["drop"] = "drop"
    lease: Lease
    cause: Literal["error", "setup", "tokens", "usd", "stopped"] = "error"
    reason: Annotated[str, StringConstraints(max_length=10_000)]


class Announce(Request[None]):
    """Before you send a model call, record an estimate of it. If this is refused, do not send it.

    The estimate is charged unless you `report` the call, under the same id, before your lease ends.
    Announce it again as its reply grows, and with a usage of no calls if its provider refuses it.
    """

    type: Literal["announce"] = "announce"
    lease: Lease
    call: Call


class Report(Request[None]):
    """Record a model call."""

    type: Literal["report"] = "report"
    lease: Lease
    call: Call


class Think(Request[None]):
    """Record a thought. One that is sent again under its key counts once."""

    type: Literal["think"] = "think"
    lease: Lease
    key: StepKey
    text: Annotated[str, StringConstraints(max_length=100_000)]
    recalls: Annotated[tuple[StepKey, ...], Field(max_length=100)] = ()
    """The rooms whose memories the thought holds. It is erased with any of them."""


class Act(Request[Observation | None]):
    """Record that you are about to use a tool. If the reply is an outcome, do not use it.

    A use that needs approval ends your lease, and the work comes back once people have decided.
    """

    type: Literal["act"] = "act"
    lease: Lease
    intent: ToolIntent


class Observe(Request[None]):
    """Record the outcome of a tool's use."""

    type: Literal["observe"] = "observe"
    lease: Lease
    observation: Observation
    blobs: tuple[bytes, ...] = ()


class Stream(Request[None]):
    """Pass on more of a draft that is being written. Never stored."""

    type: Literal["stream"] = "stream"
    lease: Lease
    text: Annotated[str, StringConstraints(max_length=100_000)]


class Scout(Request[list[Candidate]]):
    """Search for agents with a skill whom this work's room could invite, best first."""

    type: Literal["scout"] = "scout"
    lease: Lease
    query: Annotated[str, StringConstraints(max_length=10_000)]


class ReadState(Request[dict[str, Json]]):
    """Read one key of the shared state, or all of it."""

    type: Literal["read_state"] = "read_state"
    lease: Lease
    scope: Literal["room", "team"] = "room"
    key: StateKey | None = None


class WriteState(Request[bool]):
    """Set a key of the shared state. The reply is false if it did not hold what was `expected`."""

    type: Literal["write_state"] = "write_state"
    lease: Lease
    scope: Literal["room", "team"] = "room"
    nonce: StepKey
    """Random. A write that is sent again counts once."""
    key: StateKey
    value: Json
    compare: bool = False
    expected: Json = None
    private: bool = False
    """In the team's state: only rooms with the same askers as this one see the write."""
