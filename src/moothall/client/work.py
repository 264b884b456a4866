"""What agents and checks receive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from moothall.client.meter import Meter
from moothall.protocol.content import Artifact, Message
from moothall.protocol.work import Brief


@dataclass(frozen=True)
class Draft:
    """A completion that has not passed the gate."""

    text: str
    data: Any = None
    artifacts: Sequence[Artifact] = ()
    goal: str = ""
    question: str = ""
    """What the draft answers: the goal, or a questioner's step towards it."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The asker's inputs that are text, by name."""


@dataclass(frozen=True, kw_only=True)
class Work:
    """An instruction, a prompt and a view of the room."""

    kind: Literal["task", "turn"]
    instruction: str
    prompt: str
    data: Any
    """JSON that came with the prompt."""
    goal: str
    attempt: int
    """From 1. Each rejected draft adds one."""
    feedback: str
    """Why the last try was turned down. Empty at first."""
    history: Sequence[Message]
    inputs: Mapping[str, str]
    """The asker's inputs that are text, by name."""
    artifacts: Sequence[Artifact]
    """The asker's files, and those that came with the prompt."""
    draft: Draft | None
    """For a validator, the draft to check."""
    room: str
    key: str
    """The same each time this work is delivered. Use it to make a side effect happen once."""

    brief: Brief = field(repr=False)
    meter: Meter = field(repr=False)
