"""Build the JSON Schemas that replies are asked to follow."""

from collections.abc import Iterable

from moothall.protocol.values import Json, JsonObject

STRING_SCHEMA: JsonObject = {"type": "string"}


def object_schema(required: Iterable[str] | None = None, /, **properties: Json) -> JsonObject:
    """Return the schema of a closed object. All properties are required, unless some are named."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
        "additionalProperties": False,
    }


def enum_schema(options: Iterable[str]) -> JsonObject:
    return {"type": "string", "enum": list(options)}


def array_schema(items: JsonObject, most: int | None) -> JsonObject:
    """Return the schema of a list of up to `most` items."""
    schema: JsonObject = {"type": "array", "items": items}
    if most:
        schema["maxItems"] = most
    return schema
