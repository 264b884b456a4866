"""Work, as the hub hands it to an agent."""

from typing import Literal

from moothall.protocol.content import Completion
from moothall.protocol.facts import Given
from moothall.protocol.spending import Allowance, Call
from moothall.protocol.terms import Terms
from moothall.protocol.values import JsonObject, Value


class Lease(Value):
    """The right to complete one piece of work. A higher fence ends it."""

    room: str
    work: int
    fence: int


class Rejection(Value):
    draft: int
    content: Completion
    feedback: str
    repeated: bool


class Brief(Value):
    """All that a member needs to do a piece of work, apart from the room's history."""

    member: str
    agent: str | None
    """The registered agent that this work is for. If absent, it is for the room's asker."""
    part: str | None
    """Which member of that agent, if the room runs the agent's own team."""
    depth: int
    kind: Literal["task", "turn"]
    goal: str
    instruction: str
    prompt: Completion
    inputs: tuple[Given, ...]
    moves: tuple[str, ...]
    """The types of move that the rules will accept."""
    output: JsonObject | None
    """The JSON Schema that the completion's data should follow."""
    draft: Completion | None
    """For a validator: the draft that answers `prompt`. The completion's data is the verdict."""
    terms: Terms | None
    """For a validator that takes terms: the check to run."""
    rejections: tuple[Rejection, ...]
    """Why the gate turned down this member's earlier drafts for the same prompt."""
    error: str
    """Why the last try at this same work came to nothing."""
    calls: tuple[Call, ...]
    """Model calls that earlier holders of this work recorded."""
    allowance: Allowance
