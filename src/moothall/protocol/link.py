"""The link between a client and the hub: requests, their replies, and notices from the hub."""

from typing import Annotated, Generic, Literal, Protocol, TypeVar

from pydantic import Field, NonNegativeInt, StringConstraints

from moothall.protocol.charter import Charter
from moothall.protocol.content import Message
from moothall.protocol.events import Event
from moothall.protocol.facts import Asked, Given, Recalled
from moothall.protocol.moves import Move
from moothall.protocol.results import Result, Summary
from moothall.protocol.spending import Budget, Call
from moothall.protocol.values import Digest, Value
from moothall.protocol.work import Brief, Lease

RoomId = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]{8,32}$")]
R = TypeVar("R")


class Request(Value, Generic[R]):
    """Something that a client asks of the hub. `R` is the type of the reply."""


class Open(Request[None]):
    """Open a room. The client picks its id, so sending this twice opens it once."""

    type: Literal["open"] = "open"
    room: RoomId
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact among the inputs."""


class Resume(Request[None]):
    """Carry on a room that was interrupted, ran out of budget, failed or could not be checked."""

    type: Literal["resume"] = "resume"
    room: str
    charter: Charter
    budget: Budget | None = None
    force: bool = False
    """Go on under `charter` even though the team's source has changed."""


class Cancel(Request[None]):
    type: Literal["cancel"] = "cancel"
    room: str


class Host(Request[None]):
    """As a room's asker, take the work of the members that you brought to it."""

    type: Literal["host"] = "host"
    room: str


class Watch(Request[None]):
    """Receive the room's events after the given one, and its drafts as they are written."""

    type: Literal["watch"] = "watch"
    room: str
    after: NonNegativeInt = 0


class Complete(Request[None]):
    type: Literal["complete"] = "complete"
    lease: Lease
    move: Move
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact in the move."""


class Drop(Request[None]):
    """Hand work back undone."""

    type: Literal["drop"] = "drop"
    lease: Lease
    cause: Literal["error", "setup", "budget"] = "error"
    reason: str


class Report(Request[None]):
    """Record a model call."""

    type: Literal["report"] = "report"
    lease: Lease
    call: Call


class Stream(Request[None]):
    """Pass on more of a draft that is being written. Never stored."""

    type: Literal["stream"] = "stream"
    lease: Lease
    text: str


class ReadResult(Request[Result]):
    type: Literal["read_result"] = "read_result"
    room: str


class ReadEvents(Request[list[Event]]):
    type: Literal["read_events"] = "read_events"
    room: str


class ReadArtifact(Request[bytes]):
    type: Literal["read_artifact"] = "read_artifact"
    room: str
    digest: Digest


class Export(Request[list[str]]):
    """The lines of the room's signed export."""

    type: Literal["export"] = "export"
    room: str


class ListRooms(Request[list[Summary]]):
    """Newest first."""

    type: Literal["list_rooms"] = "list_rooms"
    limit: Annotated[int, Field(ge=1, le=1000)] = 50


class Assignment(Value):
    type: Literal["assignment"] = "assignment"
    lease: Lease
    brief: Brief
    known: int
    """How many messages of the room's history this link has been sent before."""
    news: tuple[Message, ...]


class Revoked(Value):
    """Stop: this work has been cancelled or has passed to someone else."""

    type: Literal["revoked"] = "revoked"
    lease: Lease


class Logged(Value):
    type: Literal["logged"] = "logged"
    event: Event


class Delta(Value):
    """More text of a draft that is being written. It has not been checked."""

    type: Literal["delta"] = "delta"
    room: str
    actor: str
    text: str

    @property
    def kind(self) -> str:
        return self.type


class Stalled(Value):
    """The hub cannot read or write a room that you watch, and the watch has ended."""

    type: Literal["stalled"] = "stalled"
    room: str
    reason: str


Notice = Assignment | Revoked | Logged | Delta | Stalled


class Link(Protocol):
    """A client's end of the link."""

    async def request(self, request: Request[R]) -> R:
        """The hub's reply. Whatever the request recorded is durable by then."""

    async def receive(self) -> Notice:
        """The next notice from the hub."""
