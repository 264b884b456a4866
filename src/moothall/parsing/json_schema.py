"""Validate JSON against a JSON Schema, with numbers read as the decimals that were written."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from moothall.protocol.values import Json, JsonObject, canonical_json

if TYPE_CHECKING:
    from jsonschema import FormatChecker

_MAX_EXPONENT = 400
_FORMATS = (
    *("date", "date-time", "time", "duration"),
    *("email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6"),
    *("uri", "uri-reference", "iri", "iri-reference", "uri-template"),
    *("uuid", "json-pointer", "relative-json-pointer", "regex"),
)
"""All that the specification defines. It says that any other is to be ignored."""


class _LongFloat(float):
    """A number that was written with more digits than a float holds."""

    written: Decimal


class _ExactNumber(Fraction):
    """Compares and divides exactly, and appears in messages as it was written."""

    written: Decimal

    def __repr__(self) -> str:
        return str(self.written)

    __str__ = __repr__


def parse_float(text: str) -> float:
    """Parse a number for `json.loads`, keeping every digit for `find_schema_error`."""
    written = Decimal(text)
    if written == Decimal(repr(float(text))):
        return float(text)
    if abs(written.adjusted()) > _MAX_EXPONENT:
        raise ValueError(f"{text:.40} is out of range")
    number = _LongFloat(text)
    number.written = written
    return number


def find_schema_error(value: Json, schema: JsonObject, *, formats: bool = False) -> str | None:
    """Return how the value departs from the schema, or None if it fits.

    `formats` enforces `format` too, and reads a `pattern` as the specification does.
    """
    from jsonschema import exceptions, validators
    from referencing import Registry

    dialect = validators.validator_for(schema)
    if formats:
        dialect = validators.extend(dialect, {"pattern": _check_pattern})  # type: ignore[no-untyped-call]
    validator = dialect(
        _with_exact_numbers(schema),
        # With an empty registry, a `$ref` to an address is an error and not a download.
        registry=Registry(),
        format_checker=_format_checker() if formats else None,
    )
    error = exceptions.best_match(validator.iter_errors(_with_exact_numbers(value)))
    return f"at {error.json_path}, {error.message}" if error else None


def validate_schema(schema: object) -> JsonObject:
    """Return the schema, or raise a ValueError that says why it is not a JSON Schema."""
    from jsonschema import SchemaError, validators

    if not isinstance(schema, dict):
        raise ValueError("A JSON Schema is a mapping, such as {type: object}")
    try:
        validators.validator_for(schema).check_schema(schema)
        canonical_json(schema)
    except (SchemaError, TypeError) as error:
        raise ValueError(f"This is not a JSON Schema: {getattr(error, 'message', error)}") from None
    return schema


def _with_exact_numbers(value: Any) -> Any:
    """Replace each float by its decimal. In binary, 19.99 is no multiple of 0.01."""
    match value:
        case dict():
            return {key: _with_exact_numbers(item) for key, item in value.items()}
        case list():
            return [_with_exact_numbers(item) for item in value]
        case float():
            written = value.written if isinstance(value, _LongFloat) else Decimal(str(value))
            if not written.is_finite():
                return value
            number = _ExactNumber(written)
            number.written = written
            return number.numerator if number.denominator == 1 else number
    return value


def _check_pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
    """Match as JSON Schema does. In Python, `$` allows a last newline, and digits of any script."""
    import jsonschema_rs
    from jsonschema import ValidationError

    if isinstance(value, str) and not jsonschema_rs.is_valid({"pattern": pattern}, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@cache
def _format_checker() -> "FormatChecker":
    """Build a strict checker. jsonschema's own skips some formats, and takes any @ for an email."""
    import jsonschema_rs
    from jsonschema import FormatChecker

    def has_format(name: str, value: Any) -> bool:
        if not isinstance(value, str):
            return True
        return jsonschema_rs.is_valid({"format": name}, value, validate_formats=True)

    checker = FormatChecker(formats=())
    for name in _FORMATS:
        checker.checks(name)(partial(has_format, name))
    return checker
