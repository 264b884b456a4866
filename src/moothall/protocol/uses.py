"""An agent's use of a tool. The intent is recorded before it runs, and then the outcome."""

from typing import Annotated

from pydantic import Field, PositiveInt

from moothall.protocol.content import Artifact
from moothall.protocol.values import Json, Value

Key = Annotated[str, Field(min_length=1, max_length=255)]


class Intent(Value):
    key: Key
    """The same whenever the work comes to this use again."""
    tool: str
    arguments: Json
    tries: PositiveInt = 1
    paused: bool = False
    """The tool has stopped in good order, to wait for a reply."""


class Observation(Value):
    key: Key
    text: str
    artifacts: tuple[Artifact, ...] = ()
    failed: bool = False


class Use(Value):
    intent: Intent
    observation: Observation | None = None
    """If absent, the tool may or may not have taken effect."""
