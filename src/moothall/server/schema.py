"""Print the JSON Schema of the link and of evals' reports, for docs/protocol.schema.json."""

import json
from typing import Any

from pydantic import TypeAdapter

from moothall.evals.reports import EvalReport
from moothall.protocol import directory, facts, frames, link, notices, results, studies
from moothall.protocol.verdicts import Verdict


def schema() -> str:
    bodies = facts.FACTS.values()
    replies: list[type] = [link.Opening, directory.Found, results.Result, results.Summary]
    replies += [results.Page, results.Account, results.Pending, results.Total]
    replies += [directory.OfferedTeam, directory.Token]
    replies += [studies.StudySummary, studies.Exhibit, studies.Findings, EvalReport]
    types: dict[str, Any] = {"ToHub": frames.ToHub, "FromHub": notices.FromHub}
    types |= {kind.__name__: kind for kind in (*bodies, *replies, Verdict)}
    named, whole = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(kind)) for name, kind in types.items()]
    )
    directions = {name: named[name, "validation"] for name in ("ToHub", "FromHub")}
    document = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on Moothall's link, version 1",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in directions],
        "$defs": {**directions, **whole["$defs"]},
    }
    return json.dumps(document, indent=1)


if __name__ == "__main__":
    print(schema())
