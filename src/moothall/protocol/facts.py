"""The bodies of events. An event's kind is the name of its fact, in lower case."""

from typing import Any, Literal, Self

from pydantic import model_validator

from moothall.protocol.charter import Charter, Origin
from moothall.protocol.content import Artifact, Completion, Message
from moothall.protocol.receipts import Receipt, Vouch
from moothall.protocol.spending import Budget, Call
from moothall.protocol.values import Json, Value

Ending = Literal["delivered", "rejected", "inconclusive", "exhausted", "cancelled", "failed"]
Status = Literal["running", "waiting", Ending]

Cause = Literal["error", "setup", "budget", "stopped", "lost", "absent", "refused"]
"""Why work came back undone. The agent met an `error`, needs a person to mend its `setup`, or
lacked `budget`; it `stopped` in good order, which is no failure; its lease was `lost`; it stayed
`absent`; or the rules `refused` its move."""


class Fact(Value):
    """Something that happened."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        FACTS[cls.__name__.lower()] = cls


FACTS: dict[str, type[Fact]] = {}


class Opened(Fact):
    charter: Charter
    request: str
    """The digest of the request, which tells a repeat of it from another one."""


class Recalled(Fact):
    """This room follows up on an earlier one."""

    room: str
    messages: tuple[Message, ...]


class Given(Fact):
    """One of the asker's inputs: a text or a file. Only hidden checks see a hidden one."""

    name: str
    text: str | None = None
    artifact: Artifact | None = None
    hidden: bool = False

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.text is None) == (self.artifact is None):
            raise ValueError("an input is either a text or an artifact")
        return self


class Asked(Fact):
    goal: str
    instruction: str = ""
    data: Json = None


class Offered(Fact):
    """Work waits for a member: its turn or task in the flow, or else the named check."""

    work: int
    to: str
    check: str | None = None


class Leased(Fact):
    work: int
    fence: int
    holder: str


class Called(Fact):
    work: int
    call: Call


class Dropped(Fact):
    work: int
    cause: Cause
    reason: str


class Said(Fact):
    work: int
    text: str
    instruction: str = ""


class Drafted(Fact):
    work: int
    draft: int
    author: str
    content: Completion


class Judged(Fact, Vouch):
    """A verdict, with who gave it and on what."""

    work: int
    draft: int
    reason: str
    evidence: str
    suggestion: str


class Passed(Fact):
    """Only now does a draft reach members other than its author and its validators."""

    draft: int
    author: str
    content: Completion


class Rejected(Fact):
    draft: int
    feedback: str
    repeats: int | None = None
    """The earlier draft that this one repeats. No check ran on it."""


class Ended(Fact):
    status: Ending
    reason: str = ""
    receipt: Receipt | None = None


class Resumed(Fact):
    budget: Budget
    charter: Charter | None = None
    """The changed team, if the asker forced one."""
    origin: Origin | None = None


def artifacts_in(fact: Fact | None) -> tuple[Artifact, ...]:
    match fact:
        case Given(artifact=Artifact() as artifact):
            return (artifact,)
        case Drafted() | Passed():
            return fact.content.artifacts
    return ()
