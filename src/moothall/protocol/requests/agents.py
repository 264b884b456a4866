"""Requests that put agents' cards on the hub, take them off and search them."""

from operator import not_
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from moothall.protocol.log.directory import FoundAgents, Listing, OfferedTeam, TeamOffer
from moothall.protocol.requests.request import Cursor, PageSize, Patterns, Request
from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Card, CardKind, Name


class Register(Request[None]):
    """Put a card on the hub or update it, and take that agent's work on this link."""

    type: Literal["register"] = "register"
    card: Card
    capacity: Annotated[int, Field(ge=0, le=10_000)] = 1
    """How much work this process takes at once. With 0, it takes no more."""
    allow: Annotated[tuple[Name, ...], Field(max_length=1000)] | None = None
    """The names of those who may give it work, besides you. Everyone, if absent."""
    offer: TeamOffer | None = None
    version: Annotated[Identifier, Field(max_length=255)] = ""
    """Changes whenever the agent's behaviour may have. Without it, no team of its is certified."""
    models: Annotated[tuple[Identifier, ...], Field(max_length=100, exclude_if=not_)] = ()
    """The models that a branch of one of its rooms may choose, in place of the team's own."""
    serves_all: bool = Field(False, exclude_if=not_)
    """Also take the work of all your other agents, and of those that are registered later."""
    patterns: Patterns = ()


class Leave(Request[None]):
    """Take a card off the hub."""

    type: Literal["leave"] = "leave"
    handle: Identifier


class Search(Request[FoundAgents]):
    """Search the agents that you may give work to, best match first."""

    type: Literal["search"] = "search"
    query: Annotated[str, StringConstraints(max_length=10_000)] = ""
    skill: str | None = None
    kind: CardKind | None = None
    online: bool | None = None
    limit: PageSize = 20
    offset: Cursor = 0


class ReadCard(Request[Listing]):
    """Read an agent's card, with its status and its record."""

    type: Literal["read_card"] = "read_card"
    handle: Identifier


class ListTeams(Request[list[OfferedTeam]]):
    """List the teams that you may give a goal."""

    type: Literal["list_teams"] = "list_teams"
