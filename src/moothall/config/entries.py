"""Read a check, tool, strategy or scorer from its entry in a list.

An entry names a kind, and takes one of four forms:

    - judge
    - judge: Is it polite?
    - judge: {rubric: Is it polite?, agree: all}
    - {judge: Is it polite?, agree: all}
"""

from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    GetJsonSchemaHandler,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from moothall.config.options import Options
from moothall.config.problems import NestedProblem, first_problem, require_known_keys
from moothall.errors import suggest_name

Kind = TypeVar("Kind", bound=Options)

SYMBOL = {"type": "string", "pattern": r"\.py:\w+$", "title": "FILE.py:NAME"}
"""The JSON Schema of a reference to an object in a user's Python file."""
Symbol = Annotated[Any, WithJsonSchema(SYMBOL)]


class ExportedKinds(Mapping[str, type[Kind]]):
    """The classes that a package exports, by their keys. Each is imported only once it is used."""

    def __init__(self, package: ModuleType, names: Mapping[str, str]) -> None:
        self._package = package
        self._names = names

    def __getitem__(self, key: str) -> type[Kind]:
        return cast(type[Kind], getattr(self._package, self._names[key]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def parse_entry(
    given: Any, info: ValidationInfo, kinds: Mapping[str, type[Kind]], noun: str
) -> Kind:
    """Return the kind that the entry names, with the entry's options."""
    key, options, is_nested = split_entry(given, kinds, noun)
    kind = kinds[key]
    try:
        require_known_keys(options, kind.option_names())
        return kind.model_validate(options, context=info.context)
    except NestedProblem as error:
        raise NestedProblem([key, *error.where] if is_nested else error.where, str(error)) from None
    except ValidationError as error:
        where, message = first_problem(error)
        raise NestedProblem([key, *where], message) from None


def split_entry(
    given: Any, kinds: Mapping[str, type[Options]], noun: str
) -> tuple[str, dict[str, Any], bool]:
    """Return the entry's kind, its options by name, and whether those stand under the kind."""
    if isinstance(given, str):
        given = {given: None}
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"Write a {noun} as `KIND: VALUE`. {suggest_name('', kinds)}")
    key = next((key for key in given if key in kinds), None)
    if key is None:
        first = str(next(iter(given)))
        raise NestedProblem([first], f"Unknown {noun} '{first}'. {suggest_name(first, kinds)}")

    value = given[key]
    main = kinds[key].main_option()
    options = {name: option for name, option in given.items() if name != key}
    is_nested = _holds_options(value, kinds[key])
    if is_nested:
        options = {**value, **options}
    elif main and value is not None:
        options = {main: value, **options}
    elif value not in (None, True):
        raise NestedProblem([key], f"The {noun} {key} takes no value. Write its name alone.")
    return key, options, is_nested


def _holds_options(value: object, kind: type[Options]) -> bool:
    """Whether a value is a mapping of options, and not the main option, which may be one too."""
    if not isinstance(value, Mapping):
        return False
    return kind.main_option() in value or not getattr(kind, "takes_a_mapping", False)


def described_as(written_type: Callable[[], Any]) -> GetPydanticSchema:
    """Describe a setting in JSON Schema by the type that users write, not the one it is read into.

    Pydantic's `json_schema_input_type` does the same, but builds that type at every start.
    """
    return GetPydanticSchema(
        get_pydantic_json_schema=lambda _, handler: _json_schema(written_type(), handler)
    )


def described_as_entry(kinds: Mapping[str, type[Options]], *others: Any) -> GetPydanticSchema:
    """Describe a setting in JSON Schema as an entry of these kinds, or as one of `others`."""

    def describe(_: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        bare = [
            key
            for key, kind in kinds.items()
            if not any(field.is_required() for field in kind.model_fields.values())
        ]
        forms = [_entry_schema(key, kind, handler) for key, kind in kinds.items()]
        return {"anyOf": [{"enum": bare}, *(_json_schema(t, handler) for t in others), *forms]}

    return GetPydanticSchema(get_pydantic_json_schema=describe)


def _entry_schema(key: str, kind: type[Options], handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    nested = _json_schema(kind, handler)
    described = handler.resolve_ref_schema(nested)
    options = dict(described.get("properties", {}))
    value = options.pop(kind.main_option(), {"const": True})
    written = {"anyOf": [value, nested, {"type": "null"}], "description": described["description"]}
    return {
        "type": "object",
        "properties": {key: written, **options},
        "required": [key],
        "additionalProperties": False,
    }


def _json_schema(annotation: Any, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    # Inside a union, a model is defined once and referred to. On its own it would be inlined.
    return handler(core_schema.union_schema([TypeAdapter(annotation).core_schema]))
