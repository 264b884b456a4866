"""An agent's use of a tool. The intent is recorded before it runs, and then the outcome."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt
from pydantic.dataclasses import dataclass

from moothall.protocol.strings import Identifier
from moothall.protocol.values import STRICT, Json, Value
from moothall.protocol.work.content import Artifact

StepKey = Annotated[Identifier, Field(min_length=1, max_length=255)]


PAGING_TOOLS = ("find_tools", "read_more")
"""Moothall's own tools, which only show a model more of what it has. No policy applies to them."""


def _citable(name: str) -> str:
    return " ".join(name.replace("[", "(").replace("]", ")").split())


@dataclass(frozen=True, config=STRICT)
class Source:
    """A passage that a tool has retrieved. An answer cites it as [name]."""

    name: Annotated[str, AfterValidator(_citable), Field(min_length=1)]
    text: str


class ToolIntent(Value):
    key: StepKey
    """The same whenever the work comes to this use again."""
    tool: Identifier
    arguments: Json
    tries: PositiveInt = 1
    paused: bool = False
    """The tool has stopped in good order, to wait for a reply."""


class Observation(Value):
    key: StepKey
    text: str
    artifacts: tuple[Artifact, ...] = ()
    sources: tuple[Source, ...] = ()
    failed: bool = False

    @property
    def full_text(self) -> str:
        passages = (f"[{source.name}]\n{source.text}" for source in self.sources)
        return "\n\n".join(filter(None, (self.text, *passages)))


class Use(Value):
    intent: ToolIntent
    observation: Observation | None = None
    """If absent, the tool may or may not have taken effect."""
