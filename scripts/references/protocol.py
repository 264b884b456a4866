"""The JSON Schema of all that is sent over a link."""

from pydantic import TypeAdapter

from moothall.builder import handlers  # noqa: F401  (it registers its requests)
from moothall.builder import views as builder
from moothall.builder.requests import StoredText
from moothall.evals.reports import EvalReport
from moothall.hub.handlers.registry import request_union
from moothall.protocol import requests
from moothall.protocol.link.notices import FromHub
from moothall.protocol.log import directory, facts
from moothall.protocol.log.certifications import SpotCheck
from moothall.protocol.views import results
from moothall.protocol.views.room_view import RoomOverview
from moothall.protocol.work.verdicts import Verdict
from moothall.studies import views as studies

REPLIES = (
    requests.Opening,
    requests.Erasure,
    directory.FoundAgents,
    directory.OfferedTeam,
    directory.Token,
    results.Result,
    results.Summary,
    results.Page,
    results.Account,
    results.Pending,
    results.Total,
    results.Offshoots,
    SpotCheck,
    builder.Palette,
    builder.Review,
    builder.SavedTeam,
    builder.CaseResult,
    StoredText,
    RoomOverview,
    studies.StudySummary,
    studies.Exhibit,
    studies.Findings,
    EvalReport,
    Verdict,
)
"""The types that travel inside a message whose own schema says only "JSON"."""


def schema():
    directions = {"ToHub": request_union(), "FromHub": FromHub}
    types = directions | {kind.__name__: kind for kind in (*facts.FACTS.values(), *REPLIES)}
    schemas, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(kind)) for name, kind in types.items()]
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on Moothall's link, version 1",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in directions],
        "$defs": {name: schemas[name, "validation"] for name in directions} | shared["$defs"],
    }
