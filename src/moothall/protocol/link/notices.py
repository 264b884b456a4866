"""The messages that the hub sends over a link: notices, and replies to requests."""

from typing import Annotated, Any, Literal

from pydantic import Field

from moothall.errors import RefusalCode
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Status
from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Role
from moothall.protocol.values import Value
from moothall.protocol.views.brief import Brief, Lease
from moothall.protocol.work.content import Message


class Welcome(Value):
    """The first message on every link."""

    type: Literal["welcome"] = "welcome"
    protocol: Literal[1] = 1
    name: str
    role: Role
    public_key: str
    lease_seconds: float | None
    """A lease ends after this long without a heartbeat. In process, it never does."""
    limits: HubLimits


class Assignment(Value):
    """A piece of work that is leased to you, with all that you need to do it."""

    type: Literal["assignment"] = "assignment"
    lease: Lease
    brief: Brief
    traceparent: str | None = None
    """The room's span, if the hub traces."""
    known: int
    """How many messages of the room's history this link has been sent before."""
    news: tuple[Message, ...]
    """The room's history after those messages."""


class Released(Value):
    """This lease has ended: the work is complete, cancelled or someone else's. Stop it."""

    type: Literal["released"] = "released"
    lease: Lease


class Over(Value):
    """A room in which you have had work has ended, and its history can be forgotten."""

    type: Literal["over"] = "over"
    room: str


class Forget(Value):
    """Rooms have been erased. `list_erased` gives the same, for the time that you were away."""

    type: Literal["forget"] = "forget"
    digests: tuple[Identifier, ...]
    """The SHA-256 of each room's id."""


class Removed(Value):
    """This agent's card was taken off the hub. Do not register it again unasked."""

    type: Literal["removed"] = "removed"
    handle: str


class Logged(Value):
    """An event of a room that you watch."""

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


class Watched(Value):
    """The room has ended or waits, and you have been sent all its events. The watch is over."""

    type: Literal["watched"] = "watched"
    room: str
    seq: int
    """The number of the room's last event."""


class RoomStatus(Value):
    """The status of a room under a persistent watch. It follows the events up to `seq`.

    It is sent when the watch has caught up, when the status, the host or `vacant` changes, and for
    each append that leaves the room stopped. So a room that stopped and ran again gives another.
    """

    type: Literal["room_status"] = "room_status"
    room: str
    seq: int
    status: Status
    vacant: bool = False
    """The room is running, and no live process hosts your own members. You can `claim` it."""


class Interrupted(Value):
    """A watch has ended early: the store has failed, or the room is not yours to see any more."""

    type: Literal["interrupted"] = "interrupted"
    room: str
    reason: str
    damaged: bool
    """It is no use watching again. If false, the trouble may pass."""


class Granted(Value):
    """The reply to the request with this `id`. Whatever it recorded is durable."""

    type: Literal["granted"] = "granted"
    id: int
    value: Any


class Refused(Value):
    """The refusal of a request. After `rate` and `unavailable`, send the request again.

    After any other code, nothing was recorded.
    """

    type: Literal["refused"] = "refused"
    id: int | None = None
    code: Literal[RefusalCode, "unavailable", "damaged", "internal"]
    message: str


Notice = (Welcome | Assignment | Released | Over | Forget | Removed) | (
    Logged | Delta | Watched | RoomStatus | Interrupted
)
FromHub = Annotated[Notice | Granted | Refused, Field(discriminator="type")]
