"""The base of settings that people write, in a file or in Python."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from moothall.reading.problems import plainly, refuse_unknown_keys


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        refuse_unknown_keys(given, cls.model_fields)
        if not isinstance(given, Mapping | cls):
            keys = ", ".join(list(cls.model_fields)[:4])
            raise ValueError(
                f"Cannot use {given!r:.60} here. Write {{KEY: VALUE}}, with keys such as {keys}."
            )
        return given

    @classmethod
    def checked(cls, **given: object) -> Self:
        """Built from arguments, with a SetupError for the first that is wrong."""
        with plainly():
            return cls.model_validate(given)

    def changed(self, **changes: object) -> Self:
        return self.checked(
            **{name: getattr(self, name) for name in self.model_fields_set} | changes
        )


def written_as(form: str) -> WrapValidator:
    """For a setting of several shapes, where pydantic's complaint would name only the first."""

    def validate(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise ValueError(f"Cannot use {given!r:.60} here. Write {form}.") from None

    return WrapValidator(validate)
