"""The messages between a gateway and a backend. A channel keeps them in order, or closes.

Links, calls and offers go by numbers that the gateway gives them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from moothall.hub.dispatch.work import Backlog
from moothall.protocol.link.frames import Encoded
from moothall.protocol.link.notices import FromHub, Granted, Notice, Refused
from moothall.protocol.log.directory import TokenUse
from moothall.protocol.requests import Request
from moothall.protocol.team.cards import Role


class Attach(NamedTuple):
    """Introduces a client's link, whose token the gateway has checked."""

    link: int
    holder: str
    opened: float
    name: str
    role: Role
    token: str | None
    use: TokenUse


class Detach(NamedTuple):
    link: int


class Call(NamedTuple):
    """A client's request. A call to watch or to host a room stands until one side ends it."""

    call: int
    link: int
    top_room: str | None
    """The room that the backend must own, if there is one."""
    request: Request[Any] | Encoded


class Abandon(NamedTuple):
    """Ends a standing call."""

    call: int


class More(NamedTuple):
    """The client has read a watch's notices, and can be sent the next."""

    call: int


class Offer(NamedTuple):
    """A link takes an address's work. Its places are the gateway's until they are lent."""

    offer: int
    link: int
    address: str
    capacity: int
    version: str


class Withdraw(NamedTuple):
    offer: int


class Lend(NamedTuple):
    """The backend may fill this many more places. That settles its `Want` and any `Recall`."""

    offer: int
    places: int
    asker: str
    """Whose turn it is."""


class Recall(NamedTuple):
    """Others wait for places, so the backend is to return some as soon as any is free."""

    offer: int


class Reply(NamedTuple):
    call: int
    answer: Granted | Refused | Encoded | None


class Notices(NamedTuple):
    """What a watch has for its client."""

    call: int
    notices: Sequence[FromHub | Encoded]
    cursor: int
    """The last event that the watch has sent."""


class Ended(NamedTuple):
    """A standing call has run its course."""

    call: int


class Moved(NamedTuple):
    """The room is another replica's, so the call must be made again."""

    call: int


class Assigned(NamedTuple):
    link: int
    room: str
    top_room: str | None
    continues_history: bool
    """It holds only the messages after those that this backend has sent the link before."""
    assignment: Notice | Encoded


class RoomOver(NamedTuple):
    """A room has stopped. Only the gateway knows who has had its work from any owner."""

    room: str


class Told(NamedTuple):
    """Any other notice for a link."""

    link: int
    notice: Notice | Encoded


class HangUp(NamedTuple):
    link: int


class Want(NamedTuple):
    """Work waits for one of the offer's places. It replaces any earlier `Want`."""

    offer: int
    backlogs: tuple[Backlog, ...]


class Return(NamedTuple):
    offer: int
    places: int


class Occupy(NamedTuple):
    """Leases that were granted before, as by a room's last owner, fill this many more places."""

    offer: int
    places: int


ToBackend = Attach | Detach | Call | Abandon | More | Offer | Withdraw | Lend | Recall
Answer = Reply | Notices | Ended | Moved
ToGateway = Answer | Assigned | RoomOver | Told | HangUp | Want | Return | Occupy

Send = Callable[[ToBackend | ToGateway], None]


class End(Protocol):
    """A gateway's or a backend's end of a channel."""

    def receive(self, message: Any) -> None: ...

    def close(self) -> None: ...
