"""What a client can ask of the hub. Every request can safely be sent twice."""

from operator import not_
from typing import Annotated, Any, Generic, Literal, Protocol, TypeVar

from pydantic import Field, StringConstraints

from moothall.protocol.authorship import Authorship
from moothall.protocol.board import Candidate
from moothall.protocol.cards import Card, Kind, Name
from moothall.protocol.charter import Charter
from moothall.protocol.content import Artifact
from moothall.protocol.directory import Found, Listing, Offer, OfferedTeam
from moothall.protocol.events import Event
from moothall.protocol.facts import Asked, Given, Recalled, Status
from moothall.protocol.moves import Move
from moothall.protocol.notices import Notice
from moothall.protocol.results import Pending, Result, Summary, Total
from moothall.protocol.spending import Budget, Call
from moothall.protocol.strings import Identifier
from moothall.protocol.terms import Terms
from moothall.protocol.uses import Intent, Key, Observation
from moothall.protocol.values import Digest, Json, JsonObject, Value, sha256
from moothall.protocol.work import Lease

R = TypeVar("R")
END = 10**15
"""A cursor past every event."""
Cursor = Annotated[int, Field(ge=0, le=END)]
StateKey = Annotated[str, Field(min_length=1, max_length=255)]
PageSize = Annotated[int, Field(ge=1, le=1000)]
MOST_CODES = 5000
Pattern = tuple[Identifier, Annotated[Identifier, StringConstraints(max_length=100_000)]]
"""The name and the regex of something to redact. The hub keeps it sealed, outside the log."""
Patterns = Annotated[tuple[Pattern, ...], Field(max_length=1000, exclude_if=not_)]


class Request(Value, Generic[R]):
    """Something that a client asks of the hub. `R` is the type of the reply."""

    id: int | None = None
    """Comes back on the reply. Without it, only a refusal is sent."""
    redacted: Annotated[tuple[Identifier, ...], Field(max_length=300, exclude_if=not_)] = ()
    """The kinds of data that you have redacted in it. The hub sees to the room's other kinds."""

    @classmethod
    def reply_type(cls) -> Any:
        return cls.__mro__[1].__pydantic_generic_metadata__["args"][0]  # type: ignore[attr-defined]


class Opening(Value):
    room: str
    new: bool
    """False if this key had opened it before."""


class Open(Request[Opening]):
    """Open a room under your own charter. The same key gives the same room."""

    type: Literal["open"] = "open"
    key: Key
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    parent: Lease | None = None
    """Your work, if this is a child room for it."""
    share: Annotated[float, Field(gt=0, le=1)] = 1
    """For a child room: how much it may reserve of what that work has left."""
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact among the inputs."""
    traceparent: Key | None = None
    patterns: Patterns = ()


class Start(Request[Opening]):
    """Open a room for a registered team or agent. The same key gives the same room."""

    type: Literal["start"] = "start"
    key: Key
    team: Identifier | None = None
    """Without one, the hub's own lead forms a team. A lone agent faces the hub's own checks."""
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    checks: Annotated[tuple[Terms, ...], Field(max_length=20)] = ()
    """Further checks, for the hub's stock validator."""
    own_draft: bool = False
    """You are the `author`, and host that member. Of the team, only its checks are used."""
    blobs: tuple[bytes, ...] = ()
    traceparent: Key | None = None


def room_id(asker: str, key: str) -> str:
    """Of the room that this asker opens with this key."""
    return sha256(ascii((asker, key)).encode())[:16]


def files_given(request: Open | Start) -> list[Artifact]:
    """With their content, as far as that was sent along."""
    contents = {sha256(blob): blob for blob in request.blobs}
    files = (given.artifact for given in request.inputs if given.artifact)
    return [file.holding(contents[file.digest]) for file in files if file.digest in contents]


class Resume(Request[None]):
    """Carry on a room that was interrupted, paused, ran out of budget, failed or went unchecked."""

    type: Literal["resume"] = "resume"
    room: Identifier
    charter: Charter | None = None
    budget: Budget | None = None
    force: bool = False
    """Go on under `charter` even though the team's source has changed."""
    parent: Lease | None = None
    """A child room goes on only for whoever holds the work that it was opened for."""
    since: int | None = None
    """When its status last changed, as you saw it. If it has stopped anew, it is left stopped."""
    patterns: Patterns = ()


class Reply(Request[None]):
    """As a room's asker, reply to one of its questions."""

    type: Literal["reply"] = "reply"
    room: Identifier
    question: int
    text: str
    metadata: JsonObject = {}


class Cancel(Request[None]):
    type: Literal["cancel"] = "cancel"
    room: Identifier


class Host(Request[None]):
    """As a room's asker, take the work of the members that you brought to it."""

    type: Literal["host"] = "host"
    room: Identifier
    stop: bool = False
    """Take no more of it."""


class Claim(Request[bool]):
    """Become the one process that is to `host` a running room. False while another is alive."""

    type: Literal["claim"] = "claim"
    room: Identifier


class IsHosted(Request[bool]):
    """Whether a process that is alive does the work of your room's own members."""

    type: Literal["is_hosted"] = "is_hosted"
    room: Identifier


class Register(Request[None]):
    """Put a card on the hub or update it, and take that agent's work on this link."""

    type: Literal["register"] = "register"
    card: Card
    capacity: Annotated[int, Field(ge=0, le=10_000)] = 1
    """How much work this process takes at once. With 0, it takes no more."""
    allow: Annotated[tuple[Name, ...], Field(max_length=1000)] | None = None
    """The names of those who may give it work, besides you. Everyone, if absent."""
    offer: Offer | None = None
    patterns: Patterns = ()


class Leave(Request[None]):
    """Take a card off the hub."""

    type: Literal["leave"] = "leave"
    handle: Identifier


class Search(Request[Found]):
    """The agents that you may give work to, best match first."""

    type: Literal["search"] = "search"
    query: Annotated[str, StringConstraints(max_length=10_000)] = ""
    skill: str | None = None
    kind: Kind | None = None
    online: bool | None = None
    limit: PageSize = 20
    offset: Cursor = 0


class ReadCard(Request[Listing]):
    type: Literal["read_card"] = "read_card"
    handle: Identifier


class Heartbeat(Request[None]):
    """Renew your leases. Any that has ended is answered with `released`."""

    type: Literal["heartbeat"] = "heartbeat"
    leases: Annotated[tuple[Lease, ...], Field(max_length=10_000)] | None
    """Null renews all that your `instance` holds, and can be sent over another connection."""


class Complete(Request[None]):
    type: Literal["complete"] = "complete"
    lease: Lease
    move: Move
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact in the move."""
    authorship: Authorship = Authorship()
    """What went unseen in this work, and any models behind it that were not reported as calls."""


class Drop(Request[None]):
    """Hand work back undone."""

    type: Literal["drop"] = "drop"
    lease: Lease
    cause: Literal["error", "setup", "tokens", "usd", "stopped"] = "error"
    reason: Annotated[str, StringConstraints(max_length=10_000)]


class Announce(Request[None]):
    """Before you send a model call, record an estimate of it. If this is refused, do not send it.

    The estimate is charged unless you `report` the call, under the same id, before your lease ends.
    Announce it again as its reply grows, and with a usage of no calls if its provider refuses it.
    """

    type: Literal["announce"] = "announce"
    lease: Lease
    call: Call


class Report(Request[None]):
    """Record a model call."""

    type: Literal["report"] = "report"
    lease: Lease
    call: Call


class Think(Request[None]):
    """Record a thought. One that is sent again under its key counts once."""

    type: Literal["think"] = "think"
    lease: Lease
    key: Key
    text: Annotated[str, StringConstraints(max_length=100_000)]
    recalls: Annotated[tuple[Key, ...], Field(max_length=100)] = ()
    """The rooms whose memories it holds. It is erased with any of them."""


class Act(Request[Observation | None]):
    """Record that you are about to use a tool. If the reply is an outcome, do not use it.

    A use that needs approval ends your lease, and the work comes back once people have decided.
    """

    type: Literal["act"] = "act"
    lease: Lease
    intent: Intent


class Observe(Request[None]):
    """Record what came of it."""

    type: Literal["observe"] = "observe"
    lease: Lease
    observation: Observation
    blobs: tuple[bytes, ...] = ()


class Stream(Request[None]):
    """Pass on more of a draft that is being written. Never stored."""

    type: Literal["stream"] = "stream"
    lease: Lease
    text: Annotated[str, StringConstraints(max_length=100_000)]


class Scout(Request[list[Candidate]]):
    """Whom this work's room could invite for a skill, best first."""

    type: Literal["scout"] = "scout"
    lease: Lease
    query: Annotated[str, StringConstraints(max_length=10_000)]


class ReadState(Request[dict[str, Json]]):
    """One key of the shared state, or all of it."""

    type: Literal["read_state"] = "read_state"
    lease: Lease
    scope: Literal["room", "team"] = "room"
    key: StateKey | None = None


class WriteState(Request[bool]):
    """Set a key of the shared state. The reply is false if it did not hold what was `expected`."""

    type: Literal["write_state"] = "write_state"
    lease: Lease
    scope: Literal["room", "team"] = "room"
    nonce: Key
    """Random. A write that is sent again counts once."""
    key: StateKey
    value: Json
    compare: bool = False
    expected: Json = None
    private: bool = False
    """In the team's state: only rooms with the same askers as this one see the write."""


class Watch(Request[None]):
    """Receive the room's events after the given one, and its drafts as they are written."""

    type: Literal["watch"] = "watch"
    room: Identifier
    after: Cursor = 0


class ReadResult(Request[Result]):
    type: Literal["read_result"] = "read_result"
    room: Identifier


class ReadEvents(Request[list[Event]]):
    type: Literal["read_events"] = "read_events"
    room: Identifier
    after: Cursor = 0
    limit: PageSize | None = None


class ReadArtifact(Request[bytes]):
    type: Literal["read_artifact"] = "read_artifact"
    room: Identifier
    digest: Digest


class ReadOriginals(Request[dict[str, tuple[str, str]]]):
    """The label and the value behind each placeholder that the hub made, and that you may have.

    A placeholder's code is the ten letters that it ends in.
    """

    type: Literal["read_originals"] = "read_originals"
    room: Identifier
    codes: Annotated[tuple[Identifier, ...], Field(max_length=MOST_CODES)]


class Export(Request[list[str]]):
    """The lines of the room's signed export."""

    type: Literal["export"] = "export"
    room: Identifier


class ListRooms(Request[list[Summary]]):
    """The rooms that you asked for, newest first. Admins and auditors get everyone's."""

    type: Literal["list_rooms"] = "list_rooms"
    limit: PageSize = 50
    before: Identifier | None = None
    """The last room of the page before."""
    thread: Identifier = ""
    """Only your own rooms whose thread begins with this."""
    status: Status | None = None
    query: Annotated[str, StringConstraints(max_length=200)] = ""
    """Words that must all be in the room's id, team, asker or the beginning of its goal."""
    agent: Identifier | None = None
    """The handle on the hub of one of its members."""


class ListTeams(Request[list[OfferedTeam]]):
    """The teams that you may give a goal."""

    type: Literal["list_teams"] = "list_teams"


class ReadInbox(Request[list[Pending]]):
    """The questions that wait for your reply or your approval, oldest room first."""

    type: Literal["read_inbox"] = "read_inbox"


class ReadTotals(Request[list[Total]]):
    """Of the rooms that you can list."""

    type: Literal["read_totals"] = "read_totals"
    days: Annotated[int, Field(ge=1, le=366)] = 30


class Link(Protocol):
    """A client's end of the link, in process or over a WebSocket."""

    async def request(self, request: Request[R]) -> R:
        """The hub's reply. Whatever the request recorded is durable by then."""

    async def receive(self) -> Notice:
        """The next notice from the hub. Raises once the link has ended for good."""
