"""The JSON Schema of all that is sent over a link."""

from pydantic import TypeAdapter

from moothall.evals.reports import EvalReport
from moothall.protocol import requests
from moothall.protocol.link import frames, notices
from moothall.protocol.log import directory, facts, studies
from moothall.protocol.views import results
from moothall.protocol.views.room_view import RoomOverview
from moothall.protocol.work.verdicts import Verdict


def schema():
    replies = [requests.Opening, directory.FoundAgents, results.Result, results.Summary]
    replies += [results.Page, results.Account, results.Pending, results.Total]
    replies += [directory.OfferedTeam, directory.Token]
    replies += [studies.StudySummary, studies.Exhibit, studies.Findings, EvalReport]
    replies += [RoomOverview]
    types = {"ToHub": frames.ToHub, "FromHub": notices.FromHub}
    types |= {kind.__name__: kind for kind in (*facts.FACTS.values(), *replies, Verdict)}
    named, whole = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(kind)) for name, kind in types.items()]
    )
    directions = {name: named[name, "validation"] for name in ("ToHub", "FromHub")}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on Moothall's link, version 1",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in directions],
        "$defs": {**directions, **whole["$defs"]},
    }
