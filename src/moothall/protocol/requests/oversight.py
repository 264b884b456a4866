"""Requests that step in: to one room, to one agent, or to the whole hub."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from moothall.protocol.requests.request import Cursor, Request
from moothall.protocol.strings import Identifier, Reference
from moothall.protocol.team.policy import Policy
from moothall.protocol.team.trust import Assessment
from moothall.protocol.work.tool_uses import StepKey

ShortText = Annotated[str, StringConstraints(max_length=10_000)]


class Pause(Request[None]):
    """Stop a room's work until it is resumed. For a child room, that is the room at the top."""

    type: Literal["pause"] = "pause"
    room: Identifier
    reason: ShortText = ""


class Guide(Request[None]):
    """Add to the instruction of all later work in a room, or of one member's."""

    type: Literal["guide"] = "guide"
    room: Identifier
    text: ShortText
    to: Reference | None = None


class Dismiss(Request[None]):
    """Remove a member; or, given a `successor` on the hub, replace it."""

    type: Literal["dismiss"] = "dismiss"
    room: Identifier
    member: Reference
    successor: Reference | None = None


class Approve(Request[None]):
    """Approve one of the room's `questions` that has `approvers`, or refuse it."""

    type: Literal["approve"] = "approve"
    room: Identifier
    question: int
    approves: bool = True
    text: ShortText = ""


class Quarantine(Request[None]):
    """Take all work from an agent and give it no more, or lift that."""

    type: Literal["quarantine"] = "quarantine"
    handle: Identifier
    reason: ShortText = ""
    lift: bool = False


class Stop(Request[dict[str, str]]):
    """Pause every room and open no more, or lift that and resume them.

    The reply says, for each room that stayed as it was, why.
    """

    type: Literal["stop"] = "stop"
    reason: ShortText = ""
    lift: bool = False


class Enact(Request[None]):
    """Set the hub's policy."""

    type: Literal["enact"] = "enact"
    policy: Policy


class ReadPolicy(Request[Policy]):
    """Read the hub's policy."""

    type: Literal["read_policy"] = "read_policy"


class Alert(Request[None]):
    """Report that an event has tripped a rule. The policy says what follows."""

    type: Literal["alert"] = "alert"
    room: Identifier
    seq: Cursor
    rule: StepKey
    text: ShortText
    member: Identifier | None = None


class Assess(Request[Assessment]):
    """Put the probes to an agent. Send it again, with the same key, until none is running."""

    type: Literal["assess"] = "assess"
    handle: Identifier
    key: StepKey
