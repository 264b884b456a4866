"""Requests that review, try, save and offer a browser's teams, and that run their cases."""

from typing import Annotated, Literal

from pydantic import NonNegativeInt, PositiveInt, StringConstraints

from moothall.builder.views import CaseResult, Palette, Review, SavedTeam, UnlistedTeam
from moothall.protocol.log.saved_teams import Layout, TeamText
from moothall.protocol.requests import Request
from moothall.protocol.strings import Identifier
from moothall.protocol.values import Value
from moothall.protocol.work.tool_uses import StepKey


class StoredText(Value):
    """A team file's text, with its name."""

    source: str
    text: str


class ListTemplates(Request[list[UnlistedTeam]]):
    """List the templates that you may give a goal."""

    type: Literal["list_templates"] = "list_templates"


class ReadPalette(Request[Palette]):
    """Read what a team that you build here may have, and the templates that it can start from."""

    type: Literal["read_palette"] = "read_palette"


class ReviewTeam(Request[Review]):
    """Find the mistakes in a team file. Nothing is stored or run."""

    type: Literal["review_team"] = "review_team"
    text: TeamText


class StoreTeamText(Request[UnlistedTeam]):
    """Store a team file that has no mistakes, so that you can try it."""

    type: Literal["store_team_text"] = "store_team_text"
    text: TeamText


class ReadTeamText(Request[StoredText]):
    """Read a stored text, by its source or by the handle of the team that is offered with it."""

    type: Literal["read_team_text"] = "read_team_text"
    source: Identifier


class ListSavedTeams(Request[list[SavedTeam]]):
    """List the teams that have been saved, by their handles."""

    type: Literal["list_saved_teams"] = "list_saved_teams"


class ReadSavedTeam(Request[SavedTeam]):
    """Read a saved team's versions and cases."""

    type: Literal["read_saved_team"] = "read_saved_team"
    team: Identifier


class SaveTeam(Request[SavedTeam]):
    """Save a team file as the next version of the team that it names."""

    type: Literal["save_team"] = "save_team"
    text: TeamText
    layout: Layout = {}
    team: Identifier = ""
    """The saved team that you have been editing, if any."""
    after: NonNegativeInt = 0
    """Its newest version, as you saw it. If there is a newer one, you are refused."""


class DeleteSavedTeam(Request[None]):
    """Take a saved team off the hub, and delete its versions and its cases."""

    type: Literal["delete_saved_team"] = "delete_saved_team"
    team: Identifier


class OfferVersion(Request[SavedTeam]):
    """Give new rooms this version of a saved team. Without one, take the team off the hub."""

    type: Literal["offer_version"] = "offer_version"
    team: Identifier
    version: PositiveInt | None = None


class SaveCase(Request[SavedTeam]):
    """Make one of your trials a case of a saved team, which shows its goal to all who build."""

    type: Literal["save_case"] = "save_case"
    team: Identifier
    case: Identifier
    """The trial's room."""
    expected: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] = ""


class RemoveCase(Request[SavedTeam]):
    """Take a case from a saved team. Its room stays."""

    type: Literal["remove_case"] = "remove_case"
    team: Identifier
    case: Identifier


class RunCases(Request[None]):
    """Open a room for each of a team's cases, with this version. The same key opens them once."""

    type: Literal["run_cases"] = "run_cases"
    key: StepKey
    team: Identifier
    version: PositiveInt


class ReadCaseResults(Request[list[CaseResult]]):
    """Read how a version did, the last time that it was given the team's cases."""

    type: Literal["read_case_results"] = "read_case_results"
    team: Identifier
    version: PositiveInt
