"""The base class of every value that is sent or stored, and the one way to hash such a value."""

import hashlib
import json
from collections.abc import Container
from itertools import chain, count
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    StringConstraints,
)

from moothall.protocol.field_docs import describe_fields
from moothall.protocol.strings import Identifier

STRICT = ConfigDict(
    extra="forbid",
    allow_inf_nan=False,
    defer_build=True,
    ser_json_bytes="base64",
    val_json_bytes="base64",
    json_schema_extra=describe_fields,
)

Json = JsonValue
JsonObject = dict[str, JsonValue]
Digest = Annotated[Identifier, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Share = Annotated[
    float,
    Field(ge=0, le=1),
    AfterValidator(lambda share: round(share, 4)),
    PlainSerializer(lambda share: int(share) if share in (0, 1) else share, when_used="json"),
]
"""A number from 0 to 1 that every language writes alike, so that a signature over it holds."""
_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False
)


class Value(BaseModel):
    """An immutable pydantic model that refuses unknown fields and numbers that JSON cannot hold."""

    model_config = STRICT | ConfigDict(frozen=True)


def canonical_json(value: object) -> bytes:
    """Return the bytes that are hashed and signed: UTF-8 JSON with sorted keys and no spaces."""
    return _CANONICAL.encode(value).encode()


def json_text(value: object) -> str:
    """Return JSON for a person or a model to read, with letters of every script as they are."""
    return json.dumps(value, ensure_ascii=False)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of(value: object) -> str:
    """Return the SHA-256 of the value's canonical JSON, in hex."""
    return sha256(canonical_json(value))


def unique_name(name: str, taken: Container[str], joint: str = "-") -> str:
    """Return the name, or else the first of name-2, name-3 and so on that is not taken."""
    numbered = (f"{name}{joint}{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


def as_list(given: Any) -> Any:
    """Wrap a single item in a list, so that a setting that takes a list also takes one item."""
    return given if isinstance(given, list | tuple) else [given]
