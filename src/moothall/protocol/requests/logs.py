"""Requests that read or follow a room's log, or search all logs."""

from operator import not_
from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.events import Event
from moothall.protocol.requests.request import Cursor, PageSize, Request
from moothall.protocol.strings import Identifier
from moothall.protocol.values import Digest
from moothall.protocol.views.results import Account, Page, Result
from moothall.protocol.views.room_view import RoomOverview

MAX_CODES = 5000


class Watch(Request[None]):
    """Receive the room's events after the given one, and its drafts as they are written."""

    type: Literal["watch"] = "watch"
    room: Identifier
    after: Cursor = 0
    persistent: Annotated[bool, Field(exclude_if=not_)] = False
    """Keep watching through waits and endings, with `room_status` in place of `watched`."""
    stop: Annotated[bool, Field(exclude_if=not_)] = False
    """End this link's watch of the room, if it has one."""


class ReadResult(Request[Result]):
    """Read how a room stands: its status, answer, receipt, questions and cost."""

    type: Literal["read_result"] = "read_result"
    room: Identifier


class ReadView(Request[RoomOverview]):
    """Read the room's state as the hub folds it: who is at work, the tasks and the cost."""

    type: Literal["read_view"] = "read_view"
    room: Identifier
    history: bool = False
    """Also give the view after each event of the log, as what changed in it."""


class ReadEvents(Request[list[Event]]):
    """Read the room's events after the given one, as far as you may see them."""

    type: Literal["read_events"] = "read_events"
    room: Identifier
    after: Cursor = 0
    limit: PageSize | None = None


class ReadArtifact(Request[bytes]):
    """Read the content of one of the room's files."""

    type: Literal["read_artifact"] = "read_artifact"
    room: Identifier
    digest: Digest


class ReadOriginals(Request[dict[str, tuple[str, str]]]):
    """Read the label and value behind those of the hub's placeholders that you may have.

    A placeholder's code is the ten letters that it ends in.
    """

    type: Literal["read_originals"] = "read_originals"
    room: Identifier
    codes: Annotated[tuple[Identifier, ...], Field(max_length=MAX_CODES)]


class Export(Request[list[str]]):
    """Read the lines of the room's signed export."""

    type: Literal["export"] = "export"
    room: Identifier


class ReadAccount(Request[Account]):
    """Read who asked, contributed, checked and approved, and what each cost."""

    type: Literal["read_account"] = "read_account"
    room: Identifier


class Audit(Request[Page]):
    """Search every log. Without `after`, it gives the latest events that match.

    Times are milliseconds since 1970. Alerts have the kind `alerted`.
    """

    type: Literal["audit"] = "audit"
    room: Identifier | None = None
    """A room's id, or its first four digits or more."""
    actor: Identifier | None = None
    """A member, an agent's handle on the hub, or the name of a token. This also finds what was
    done to them, such as a quarantine."""
    kinds: Annotated[tuple[Identifier, ...], Field(max_length=100)] = ()
    since: Cursor = 0
    until: Cursor | None = None
    after: Cursor | None = None
    before: Cursor | None = None
    limit: PageSize = 100
    wait: Annotated[float, Field(ge=0, le=60)] = 0
    """Seconds to wait for a match `after` the cursor."""
