"""The routes for studies."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Header
from pydantic import ConfigDict

from moothall.protocol import labelling
from moothall.protocol.log.studies import Exhibit, Findings, Plan, StudySummary
from moothall.protocol.values import Value
from moothall.server.routes.rooms import Hub

router = APIRouter(prefix="/api/v1/studies")


class NewStudy(Plan):
    model_config = ConfigDict(defer_build=False)  # FastAPI takes a deferred body for a parameter


class NewLabel(Value):
    model_config = ConfigDict(defer_build=False)

    item: int
    marks: list[int]
    """For each criterion 1 to 5. In a comparison: the better answer as shown, 1 or 2, or else 0."""
    model: str | None = None
    """Name it, unless a person gave the marks."""


class NewAnswer(Value):
    model_config = ConfigDict(defer_build=False)

    item: int
    text: str


@router.post("", status_code=201)
async def open_study(
    hub: Hub, plan: NewStudy, idempotency_key: Annotated[str | None, Header()] = None
) -> StudySummary:
    key = idempotency_key or secrets.token_hex(16)
    return await hub.request(labelling.OpenStudy(key=key, plan=Plan(**dict(plan))))


@router.get("")
async def list_studies(hub: Hub) -> list[StudySummary]:
    return await hub.request(labelling.ListStudies())


@router.get("/{study}")
async def read_findings(hub: Hub, study: str) -> Findings:
    return await hub.request(labelling.ReadFindings(study=study))


@router.delete("/{study}", status_code=204)
async def shelve_study(hub: Hub, study: str) -> None:
    await hub.request(labelling.ShelveStudy(study=study))


@router.get("/{study}/next")
async def read_exhibit(
    hub: Hub, study: str, model: str | None = None, skip: int = 0
) -> Exhibit | None:
    """The next item for you, or for the model that you speak for; or null if none is left."""
    return await hub.request(labelling.ReadExhibit(study=study, model=model, skip=skip))


@router.post("/{study}/labels", status_code=204)
async def label(hub: Hub, study: str, new: NewLabel) -> None:
    await hub.request(labelling.Label(study=study, **dict(new)))


@router.post("/{study}/answers", status_code=204)
async def write_answer(hub: Hub, study: str, new: NewAnswer) -> None:
    await hub.request(labelling.WriteAnswer(study=study, **dict(new)))
