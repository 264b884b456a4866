"""What an agent that has the floor returns."""

from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from moothall.protocol.content import Artifact, Completion
from moothall.protocol.values import STRICT, Json


@dataclass(frozen=True, config=STRICT)
class Say:
    """Speak. From a questioner, `text` is the answerer's prompt and `instruction` goes with it."""

    text: str
    to: str | None = None
    instruction: str = field(default="", kw_only=True)
    type: Literal["say"] = field(default="say", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Conclude:
    """Send an answer to the gate. With no content, the answer is the last one that passed."""

    text: str = ""
    data: Json = None
    artifacts: tuple[Artifact, ...] = ()
    type: Literal["conclude"] = field(default="conclude", repr=False, kw_only=True)

    @property
    def completion(self) -> Completion:
        return Completion(self.text, self.data, self.artifacts)


Move = Annotated[Completion | Say | Conclude, Field(discriminator="type")]
