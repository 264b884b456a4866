"""Adapt a JSON Schema so that the provider accepts it, and it still means what it did.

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
_NOT_ALLOWED_AT_TOOL_ROOT = (*_ALTERNATIVES, "enum", "const", "not")
_LOST_IN_STRICT_MODES = frozenset(
    {
        *("allOf", "not", "if", "dependentSchemas", "dependentRequired", "dependencies"),
        *("patternProperties", "unevaluatedProperties", "minProperties", "prefixItems"),
    }
)
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_INNER_SCHEMAS = (*_ALTERNATIVES, "items", "prefixItems", "additionalProperties")


def is_closed(schema: object) -> bool:
    """Return whether the schema names the keys of every object, and the type of every value."""
    if not isinstance(schema, Mapping) or schema.keys() & _LOST_IN_STRICT_MODES:
        return False
    options = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    if not (options or schema.keys() & {"type", "$ref", "enum", "const"}):
        return False
    if _allows_type(schema, "object") and (options or not _names_its_keys(schema)):
        return False
    if _allows_type(schema, "array") and not is_closed(schema.get("items")):
        return False
    named = (inner for key in _NAMED_SCHEMAS for inner in schema.get(key, {}).values())
    return all(map(is_closed, (*options, *named)))


def reply_parameters(schema: Mapping[str, Any]) -> ModelRequestParameters:
    """Return the request parameters that hold a reply to the schema."""
    strict = None if is_closed(schema) else False
    return ModelRequestParameters(
        output_mode="native",
        output_object=OutputObjectDefinition(_with_items(schema), name="reply", strict=strict),
        prompted_output_template=False,
    )


def tool_parameters(tools: tuple[ToolOffer, ...]) -> ModelRequestParameters:
    """Return the request parameters that offer the tools."""
    return ModelRequestParameters(function_tools=[_tool_definition(tool) for tool in tools])


def _tool_definition(tool: ToolOffer) -> ToolDefinition:
    """Define a tool. Providers want a plain object at the root, so other rules go in words."""
    schema = _with_items(tool.schema)
    is_strict = is_closed(schema)
    schema = {**_resolve_ref(schema, schema), **schema, "type": "object"}
    schema.pop("$ref", None)
    description = tool.description
    if rules := {key: schema.pop(key) for key in _NOT_ALLOWED_AT_TOOL_ROOT if key in schema}:
        properties: dict[str, Any] = {}
        for option in (option for key in _ALTERNATIVES for option in rules.get(key, ())):
            for name, shape in _resolve_ref(option, schema).get("properties", {}).items():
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


def _resolve_ref(schema: Any, root: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the definition that the schema's `$ref` names, or else the schema itself."""
    if not isinstance(schema, Mapping):
        return {}
    group, _, name = schema.get("$ref", "").removeprefix("#/").partition("/")
    found = root.get(group, {}).get(name)
    return found if isinstance(found, Mapping) else schema


def _with_items(schema: Any) -> Any:
    """Return a copy in which every array has `items`. OpenAI and Gemini refuse one without."""
    if isinstance(schema, list):
        return [_with_items(inner) for inner in schema]
    if not isinstance(schema, Mapping):
        return schema
    copy = dict(schema)
    for key in schema.keys() & _INNER_SCHEMAS:
        copy[key] = _with_items(schema[key])
    for key in schema.keys() & _NAMED_SCHEMAS:
        copy[key] = {name: _with_items(inner) for name, inner in schema[key].items()}
    if _allows_type(schema, "array"):
        copy.setdefault("items", {})
    return copy


def _allows_type(schema: Mapping[str, Any], kind: str) -> bool:
    kinds = schema.get("type")
    return kind in kinds if isinstance(kinds, list) else kind == kinds


def _names_its_keys(schema: Mapping[str, Any]) -> bool:
    named = schema.get("properties", {})
    if not named.keys() >= set(schema.get("required", ())):
        return False
    others = schema.get("additionalProperties")
    return others is False or (others is None and bool(named))
