"""Every schema that Moothall accepts reaches every provider with its meaning."""

import json

import pytest
from pydantic import BaseModel
from support import provider_rules
from support.hosted_models import WIRES, team
from support.provider import Answer

from moothall import Agent, Team
from moothall.models.billing.account import StandaloneAccount
from moothall.models.model import open_model
from moothall.models.prompt import Passage, Prompt, ToolOffer
from moothall.models.spec import ModelSpec
from moothall.parsing.json_schema import find_schema_error
from moothall.protocol.work.spending import Allowance

NUMBER = {"type": "number"}


class Tree(BaseModel):
    branches: list["Tree"]


def holding(shape):
    return {"type": "object", "properties": {"x": shape}, "required": ["x"]}


def either(*names):
    return [{"type": "object", "properties": {name: NUMBER}, "required": [name]} for name in names]


SCHEMAS = [
    (holding({"type": "object"}), {"x": {"a": 1}}),
    (holding({"type": "object", "additionalProperties": NUMBER}), {"x": {"a": 1}}),
    (holding({"type": "object", "patternProperties": {"^a": NUMBER}}), {"x": {"a": 1}}),
    (holding({"type": "array", "items": {"type": ["object", "null"]}}), {"x": [{"a": 1}]}),
    (holding({"anyOf": [{"type": "object"}, {"type": "null"}]}), {"x": {"a": 1}}),
    (holding({"allOf": either("a", "b")}), {"x": {"a": 1, "b": 2}}),
    (holding({"description": "Anything"}), {"x": 1}),
    (holding(True), {"x": 1}),
    (holding({"type": "array"}), {"x": [1, "a"]}),
    (holding({"type": "array", "prefixItems": [NUMBER, {"type": "string"}]}), {"x": [1, "a"]}),
    (holding(NUMBER) | {"additionalProperties": True}, {"x": 1, "y": 2}),
    ({"type": "object", "required": ["x"]}, {"x": 1}),
    ({"type": "object", "anyOf": either("a", "b")}, {"b": 1}),
    ({"oneOf": either("a", "b")}, {"b": 1}),
    (Tree.model_json_schema(), {"branches": [{"branches": []}]}),
    (
        holding({"$ref": "#/$defs/Tree"}) | {"$defs": Tree.model_json_schema()["$defs"]},
        {"x": {"branches": []}},
    ),
]


@pytest.mark.parametrize("name", [name.replace("chat:gpt-6-luna", "chat:gpt-4o") for name in WIRES])
async def test_what_fits_a_schema_still_fits_it_as_it_is_sent(name, provider, keys):
    provider.will("{}")
    account = StandaloneAccount(Allowance(tokens=10**6, usd=100))
    asked = (Passage("Go"),)
    async with open_model(ModelSpec(name=name)) as model:
        for schema, value in SCHEMAS:
            await model.complete(Prompt("", asked, schema=schema), account, None)
            held_to = provider_rules.reply_format(provider.requests[-1].body).get("schema", {})
            assert not find_schema_error(value, held_to), schema

            await model.complete(
                Prompt("", asked, tools=(ToolOffer("t", "", schema),)), account, None
            )
            [(arguments, _)] = provider_rules.tools_of(provider.requests[-1].body)
            assert not find_schema_error(value, arguments), schema
    assert all("Tree" in json.dumps(request.body) for request in provider.refused)


@pytest.mark.parametrize("name", ["anthropic:served", "served"])
def test_react_passes_its_arguments(name, provider):
    def add(a: int, b: int) -> int:
        """Add."""
        return a + b

    def obediently(body):
        choice = {"thought": "", "tool": "add", "arguments": {"a": 20, "b": 22}}
        if find_schema_error(choice, provider_rules.reply_format(body).get("schema", {})):
            choice["arguments"] = {}
        return Answer(json.dumps(choice))

    provider.will(obediently, '{"thought": "", "tool": "none"}', "Done")
    agent = Agent("a", tools=[add], strategy="react")
    Team("t", [agent], model=provider.model(name=name), checks=[]).run_sync("Go")
    assert "data:\\n42" in json.dumps(provider.requests[-1].body)


def test_a_server_that_takes_no_schema_is_asked_in_words_from_then_on(provider):
    provider.rules = [provider_rules.taciturn]
    provider.will('{"x": "no"}', '{"x": 1}')
    assert team(provider.model(), output=holding(NUMBER)).run_sync("Go").data == {"x": 1}
    assert (len(provider.refused), len(provider.requests)) == (1, 2)
