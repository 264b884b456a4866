"""Build the JSON Schemas that replies are asked to follow."""

from collections.abc import Iterable

from moothall.protocol.values import Json, JsonObject

STRING_SCHEMA: JsonObject = {"type": "string"}


def object_schema(required: Iterable[str] | None = None, /, **properties: Json) -> JsonObject:
    """The schema of an object with these properties, all of them required unless some are named."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
        "additionalProperties": False,
    }


def enum_schema(options: Iterable[str]) -> JsonObject:
    return {"type": "string", "enum": list(options)}


def array_schema(items: JsonObject, most: int | None) -> JsonObject:
    return {"type": "array", "items": items, **({"maxItems": most} if most else {})}
