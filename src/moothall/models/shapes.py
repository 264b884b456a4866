"""Build the JSON Schemas that replies are asked to follow."""

from collections.abc import Iterable

from moothall.protocol.values import Json, JsonObject

TEXT: JsonObject = {"type": "string"}


def fields(required: Iterable[str] | None = None, /, **properties: Json) -> JsonObject:
    """The schema of an object with these properties, all of them required unless some are named."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties if required is None else required),
        "additionalProperties": False,
    }


def one_of(options: Iterable[str]) -> JsonObject:
    return {"type": "string", "enum": list(options)}


def list_of(items: JsonObject, most: int | None) -> JsonObject:
    return {"type": "array", "items": items, **({"maxItems": most} if most else {})}
