"""The facts that the team builder stores. The rest of it is in `builder/`.

Which version of a team is on offer is not among them: the directory's card says that.
"""

from typing import Annotated

from pydantic import Field, FiniteFloat, StringConstraints

from moothall.protocol.log.facts import Fact
from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Handle, Name

SAVED_TEAMS_LOG = "hub:teams"
MAX_TEAM_CHARACTERS = 100_000

TeamText = Annotated[str, StringConstraints(max_length=MAX_TEAM_CHARACTERS)]
Layout = Annotated[
    dict[Annotated[Identifier, Field(max_length=300)], tuple[FiniteFloat, FiniteFloat]],
    Field(max_length=500),
]
"""Where the boxes that someone has moved stand on the canvas."""


class TeamWritten(Fact):
    """A team file's text was stored, to be tried or saved."""

    source: Identifier
    """Its name, which is made from its digest. The rooms that run it have this `source`."""
    text: TeamText


class TeamSaved(Fact):
    """A text became the next version of a team."""

    team: Handle
    name: Name
    number: int
    source: Identifier
    layout: Layout
    by: Identifier
    time: int


class TeamDeleted(Fact):
    """A team was deleted, with its versions and its cases."""

    team: Handle


class CaseSaved(Fact):
    """A room became a case of a team. Its goal and inputs stay in that room, and go with it."""

    team: Handle
    room: Identifier
    inputs: tuple[Identifier, ...]
    """The names of those of the room's inputs that its asker gave."""
    expected: Annotated[str, StringConstraints(max_length=1000)]


class CaseRemoved(Fact):
    """A room is no longer a case of a team."""

    team: Handle
    room: Identifier


class CasesRun(Fact):
    """A version of a team was given its cases."""

    team: Handle
    version: int
    rooms: dict[Identifier, Identifier]
    """The room that was opened for each case."""
