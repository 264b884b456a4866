"""Requests that open a study, hand its items to raters, take their marks and give its findings."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.studies import AnswerText, ItemNumber, Name, Plan
from moothall.protocol.requests import Request
from moothall.protocol.work.tool_uses import StepKey
from moothall.studies.views import Exhibit, Findings, StudySummary


class OpenStudy(Request[StudySummary]):
    """Open a study of rooms that you may read in full. The same key gives the same study.

    An item is left out if one of its rooms has no answer or is in an earlier item, or if its rooms
    were not given exactly the same request.
    """

    type: Literal["open_study"] = "open_study"
    key: StepKey
    plan: Plan


class ListStudies(Request[list[StudySummary]]):
    """List the studies that you own or rate, newest first. Admins and auditors get all."""

    type: Literal["list_studies"] = "list_studies"


class ReadExhibit(Request[Exhibit | None]):
    """Read the next item for you, or for the model that you speak for; null if none is left."""

    type: Literal["read_exhibit"] = "read_exhibit"
    study: str
    model: Name | None = None
    skip: ItemNumber = 0
    """How many of the items that are left to pass over."""


class Label(Request[None]):
    """Give an item one mark for each criterion.

    A mark is 1 to 5. In a comparison it is the better answer as shown, 1 or 2, or 0 for a tie.
    """

    type: Literal["label"] = "label"
    study: str
    item: ItemNumber
    marks: Annotated[tuple[int, ...], Field(max_length=20)]
    model: Name | None = None
    """The model that gave the marks, unless a person did."""


class WriteAnswer(Request[None]):
    """Write a person's answer to an item of a comparison that lacks its second answer."""

    type: Literal["write_answer"] = "write_answer"
    study: str
    item: ItemNumber
    text: AnswerText


class ReadFindings(Request[Findings]):
    """Read a study's ratings or win rates, and how far its raters agree."""

    type: Literal["read_findings"] = "read_findings"
    study: str


class ShelveStudy(Request[None]):
    """Close a study for good, so that nobody sees it."""

    type: Literal["shelve_study"] = "shelve_study"
    study: str
