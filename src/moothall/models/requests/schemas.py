"""Send a JSON Schema so that the provider takes it, and it still means what it did.

Strict modes close every object and want a type on every value. That would leave a `dict` field
always empty, so only a schema that is closed already may go through one.
"""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from moothall.models.prompt import ToolOffer

_ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_NOT_AT_A_TOOLS_TOP = (*_ALTERNATIVES, "enum", "const", "not")
_LOST_IN_STRICT_MODES = frozenset(
    {
        *("allOf", "not", "if", "dependentSchemas", "dependentRequired", "dependencies"),
        *("patternProperties", "unevaluatedProperties", "minProperties", "prefixItems"),
    }
)
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_INNER_SCHEMAS = (*_ALTERNATIVES, "items", "prefixItems", "additionalProperties")


def is_closed(schema: object) -> bool:
    """Whether it names the keys of every object, and the type of every value."""
    if not isinstance(schema, Mapping) or schema.keys() & _LOST_IN_STRICT_MODES:
        return False
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    if not (options or schema.keys() & {"type", "$ref", "enum", "const"}):
        return False
    if _may_be(schema, "object") and (options or not _names_its_keys(schema)):
        return False
    if _may_be(schema, "array") and not is_closed(schema.get("items")):
        return False
    named = (inner for key in _NAMED_SCHEMAS for inner in schema.get(key, {}).values())
    return all(map(is_closed, (*options, *named)))


def reply_parameters(schema: Mapping[str, Any]) -> ModelRequestParameters:
    strict = None if is_closed(schema) else False
    return ModelRequestParameters(
        output_mode="native",
        output_object=OutputObjectDefinition(_with_items(schema), name="reply", strict=strict),
        prompted_output_template=False,
    )


def tool_parameters(tools: tuple[ToolOffer, ...]) -> ModelRequestParameters:
    return ModelRequestParameters(function_tools=[_definition(tool) for tool in tools])


def _definition(tool: ToolOffer) -> ToolDefinition:
    """OpenAI and Anthropic want a plain object at the top, so what else is there goes in words."""
    schema = _with_items(tool.schema)
    is_strict = is_closed(schema)
    schema = {**_referred_to(schema, schema), **schema, "type": "object"}
    schema.pop("$ref", None)
    description = tool.description
    if rules := {key: schema.pop(key) for key in _NOT_AT_A_TOOLS_TOP if key in schema}:
        properties: dict[str, Any] = {}
        for option in (option for key in _ALTERNATIVES for option in rules.get(key, ())):
            for name, shape in _referred_to(option, schema).get("properties", {}).items():
                # Where the options disagree, the words say what it may be.
                properties[name] = shape if properties.get(name, shape) == shape else {}
        schema["properties"] = properties | schema.get("properties", {})
        description += f"\nIts arguments also follow this schema: {json.dumps(rules)}"
    return ToolDefinition(
        name=tool.name,
        description=description,
        parameters_json_schema=schema,
        strict=None if is_strict and not rules else False,
    )


def _referred_to(schema: Any, root: Mapping[str, Any]) -> Mapping[str, Any]:
    """The definition that its `$ref` names, or else the schema itself."""
    if not isinstance(schema, Mapping):
        return {}
    group, _, name = schema.get("$ref", "").removeprefix("#/").partition("/")
    found = root.get(group, {}).get(name)
    return found if isinstance(found, Mapping) else schema


def _with_items(schema: Any) -> Any:
    """A copy in which every array has `items`. OpenAI and Gemini refuse one without."""
    if isinstance(schema, list):
        return [_with_items(inner) for inner in schema]
    if not isinstance(schema, Mapping):
        return schema
    copy = dict(schema)
    for key in schema.keys() & _INNER_SCHEMAS:
        copy[key] = _with_items(schema[key])
    for key in schema.keys() & _NAMED_SCHEMAS:
        copy[key] = {name: _with_items(inner) for name, inner in schema[key].items()}
    if _may_be(schema, "array"):
        copy.setdefault("items", {})
    return copy


def _may_be(schema: Mapping[str, Any], kind: str) -> bool:
    kinds = schema.get("type")
    return kind in kinds if isinstance(kinds, list) else kind == kinds


def _names_its_keys(schema: Mapping[str, Any]) -> bool:
    named = schema.get("properties", {})
    if not named.keys() >= set(schema.get("required", ())):
        return False
    others = schema.get("additionalProperties")
    return others is False or (others is None and bool(named))
