"""Requests that step in: to one room, to one agent, or to the whole hub."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from moothall.protocol.requests.request import Cursor, Request
from moothall.protocol.strings import Identifier, Reference
from moothall.protocol.team.policy import Policy
from moothall.protocol.team.trust import Assessment
from moothall.protocol.work.tool_uses import StepKey

Words = Annotated[str, StringConstraints(max_length=10_000)]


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
    rule: StepKey
    text: Words
    member: Identifier | None = None


class Assess(Request[Assessment]):
    """Put the probes to an agent. Send it again, with the same key, until none is running."""

    type: Literal["assess"] = "assess"
    handle: Identifier
    key: StepKey
