"""The `json_schema` check."""

import pytest
from support.teams import verdict_on

from moothall import Completion, checks

PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


@pytest.mark.parametrize(
    ("check", "draft", "outcome"),
    [
        (checks.JsonSchema(PERSON), '```json\n{"age": 3}\n```\nEnjoy.', "pass"),
        (checks.JsonSchema(PERSON), {"age": 3}, "pass"),
        (checks.JsonSchema(PERSON), '{"age": "3"}', "reject"),
        (checks.JsonSchema(PERSON), '{"people": [{"age": 3}', "reject"),
        (checks.JsonSchema(PERSON), Completion('{"age": 3}', data={}), "reject"),
        (checks.JsonSchema({"required": ["a"]}), "I cannot answer [1].", "reject"),
        (checks.JsonSchema({"type": "integer"}), "```json\n42\n```", "pass"),
    ],
)
def test_only_json_that_fits_the_schema_passes(check, draft, outcome):
    assert verdict_on(draft, check).outcome == outcome


def test_a_schema_never_fetches_what_it_refers_to(provider):
    verdict = verdict_on("{}", checks.JsonSchema({"$ref": f"{provider.url}/schema"}))
    assert (verdict.outcome, provider.requests) == ("inconclusive", [])
