"""`Options`, the base class of all settings that users write, in a file or in Python."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from moothall.config.problems import as_setup_error, require_known_keys
from moothall.errors import SetupError
from moothall.protocol.field_docs import describe_fields
from moothall.protocol.values import as_list

T = TypeVar("T")

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass as _Constructor
else:

    class _Constructor(type(BaseModel)):
        """Handles a call from Python: one positional value, and a one-line error.

        This cannot be `__init__`. Pydantic would then call that for values from a file too, and
        lose the validation context, which says what folder their paths are relative to.
        """

        def __call__(cls, *values, **options):
            main = cls.main_option()
            if len(values) > (1 if main and main not in options else 0):
                raise SetupError(f"{cls.__name__} got too many values. Write each as NAME=VALUE.")
            if values:
                options[main] = values[0]
            with as_setup_error():
                return super().__call__(**options)


class Options(BaseModel, metaclass=_Constructor):
    """Validated, immutable settings. A wrong value raises a one-line SetupError.

    One field may be marked `Field(kw_only=False)`. It is then the main option, which needs no
    name: `MaxWords(50)` in Python, and `max_words: 50` in a file.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        json_schema_extra=describe_fields,
    )

    @classmethod
    def option_names(cls) -> list[str]:
        """Return the keys that users write."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def main_option(cls) -> str | None:
        """Return the key that a value without a name sets, if there is one."""
        for name, field in cls.model_fields.items():
            if field.kw_only is False:
                return field.alias or name
        return None

    def replace(self, **changes: object) -> Self:
        """Return a validated copy with these options changed."""
        fields = type(self).model_fields
        given = {fields[name].alias or name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**given | changes)

    @model_validator(mode="before")
    @classmethod
    def _require_known_keys(cls, given: Any) -> Any:
        require_known_keys(given, cls.option_names())
        if not isinstance(given, Mapping | cls):
            keys = ", ".join(cls.option_names()[:4])
            raise ValueError(
                f"Cannot use {given!r:.60} here. Write {{KEY: VALUE}}, with keys such as {keys}."
            )
        return given


def written_as(form: str) -> WrapValidator:
    """Name all the forms of a union in its error, where pydantic would name only the first."""

    def validate(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise ValueError(f"Cannot use {given!r:.60} here. Write {form}.") from None

    return WrapValidator(validate)


def _item_or_list(schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    as_list = handler(schema)
    return {"anyOf": [as_list["items"], as_list]}


OneOrMore = Annotated[
    tuple[T, ...],
    BeforeValidator(as_list),
    GetPydanticSchema(get_pydantic_json_schema=_item_or_list),
]
"""A list, in whose place users may write a single item."""
