"""The base of settings that people write, in a file or in Python."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from moothall.reading.problems import plainly, refuse_unknown_keys


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        refuse_unknown_keys(given, cls.model_fields)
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


def listed(given: Any) -> Any:
    """Lets a setting that takes a list take one item as it is."""
    return given if isinstance(given, list | tuple) else [given]
