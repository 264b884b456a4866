"""An agent's use of a tool. The intent is recorded before the tool runs, and its outcome after."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt
from pydantic.dataclasses import dataclass

from moothall.protocol.strings import Identifier
from moothall.protocol.values import STRICT, Json, Value
from moothall.protocol.work.content import Artifact

StepKey = Annotated[Identifier, Field(min_length=1, max_length=255)]


PAGING_TOOLS = ("find_tools", "read_more")
"""Moothall's own tools, which only show a model more of what it has. No policy applies to them."""


def _make_citable(name: str) -> str:
    return " ".join(name.replace("[", "(").replace("]", ")").split())


@dataclass(frozen=True, config=STRICT)
class Source:
    """A passage that a tool has retrieved. An answer cites it as [name]."""

    name: Annotated[str, AfterValidator(_make_citable), Field(min_length=1)]
    text: str


class ToolIntent(Value):
    """A tool call that an agent is about to make."""

    key: StepKey
    """Identifies the call within its work. It is the same if the work is done again."""
    tool: Identifier
    arguments: Json
    tries: PositiveInt = 1
    """How often the call has been started, including this time."""
    paused: bool = False
    """The tool has stopped cleanly, to wait for a reply."""


class Observation(Value):
    """The outcome of a tool call."""

    key: StepKey
    """The key of the call's intent."""
    text: str
    artifacts: tuple[Artifact, ...] = ()
    sources: tuple[Source, ...] = ()
    failed: bool = False

    @property
    def full_text(self) -> str:
        """The text, followed by each source under its name."""
        passages = (f"[{source.name}]\n{source.text}" for source in self.sources)
        return "\n\n".join(filter(None, (self.text, *passages)))


class Use(Value):
    """A tool call, with its outcome if that was recorded."""

    intent: ToolIntent
    observation: Observation | None = None
    """If absent, the tool may or may not have taken effect."""
