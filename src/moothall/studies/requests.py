"""What a client can ask of the hub about studies."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.studies import (
    Exhibit,
    Findings,
    Name,
    Place,
    Plan,
    StudySummary,
    Writing,
)
from moothall.protocol.requests import Request
from moothall.protocol.work.tool_uses import StepKey


class OpenStudy(Request[StudySummary]):
    """On rooms that you may read in full. The same key gives the same study.

    An item is left out if a room of it has no answer or is in an earlier item, or if its rooms were
    not asked the very same.
    """

    type: Literal["open_study"] = "open_study"
    key: StepKey
    plan: Plan


class ListStudies(Request[list[StudySummary]]):
    """Those that you own or rate, newest first. Admins and auditors get all."""

    type: Literal["list_studies"] = "list_studies"


class ReadExhibit(Request[Exhibit | None]):
    """The next item for you, or for the model that you speak for; or null if none is left."""

    type: Literal["read_exhibit"] = "read_exhibit"
    study: str
    model: Name | None = None
    skip: Place = 0


class Label(Request[None]):
    type: Literal["label"] = "label"
    study: str
    item: Place
    marks: Annotated[tuple[int, ...], Field(max_length=20)]
    """For each criterion 1 to 5. In a comparison: the better answer as shown, 1 or 2, or else 0."""
    model: Name | None = None
    """Name it, unless a person gave the marks."""


class WriteAnswer(Request[None]):
    type: Literal["write_answer"] = "write_answer"
    study: str
    item: Place
    text: Writing


class ReadFindings(Request[Findings]):
    type: Literal["read_findings"] = "read_findings"
    study: str


class ShelveStudy(Request[None]):
    """Nobody sees it from now on."""

    type: Literal["shelve_study"] = "shelve_study"
    study: str
