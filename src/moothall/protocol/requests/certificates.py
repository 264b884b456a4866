"""Requests that certify a team, and that test its certificate on live deliveries."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.certifications import (
    Aim,
    CaseGrade,
    SpotCheck,
    Standing,
    TeamVersion,
    Tested,
)
from moothall.protocol.requests.request import PageSize, Request
from moothall.protocol.strings import Identifier
from moothall.protocol.values import Share

MAX_CERTIFIED_CASES = 10_000


class Certify(Request[Tested]):
    """Test a version of your team on rooms that you ran under its `base`, and have graded."""

    type: Literal["certify"] = "certify"
    team: Identifier
    version: TeamVersion
    aim: Aim
    grades: Annotated[tuple[CaseGrade, ...], Field(max_length=MAX_CERTIFIED_CASES)]
    spot_checks: Share = 0
    """The share of later rooms that people are to label."""


class ListCertifications(Request[list[Standing]]):
    """List the tests of your teams, oldest first. Admins and auditors may ask for everyone's."""

    type: Literal["list_certifications"] = "list_certifications"
    team: Identifier | None = None
    everyone: bool = False
    with_outcomes: bool = False


class ListSpotChecks(Request[list[SpotCheck]]):
    """List the live deliveries that wait for your label, oldest first."""

    type: Literal["list_spot_checks"] = "list_spot_checks"
    limit: PageSize = 20


class Grade(Request[Standing]):
    """Say whether a sampled room's answer was right."""

    type: Literal["grade"] = "grade"
    room: Identifier
    right: bool
