"""Requests that look across rooms: the list of rooms, the inbox and the totals."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from moothall.protocol.log.facts import Status
from moothall.protocol.requests.request import PageSize, Request
from moothall.protocol.strings import Identifier
from moothall.protocol.views.results import Pending, Summary, Total


class ListRooms(Request[list[Summary]]):
    """List the rooms that you asked for, newest first. Admins and auditors get everyone's."""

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


class ReadInbox(Request[list[Pending]]):
    """List the questions that wait for your reply or your approval, oldest room first."""

    type: Literal["read_inbox"] = "read_inbox"


class ReadTotals(Request[list[Total]]):
    """Read, by day and team, how many of the rooms that you can list delivered, and their cost."""

    type: Literal["read_totals"] = "read_totals"
    days: Annotated[int, Field(ge=1, le=366)] = 30
    agent: Identifier | None = None
    """Only the rooms in which this agent or team of the hub had a part."""
    by_asker: bool = False
    """Give each asker's rooms a total of their own."""
