"""What a user has chosen, as JSON. A room can be resumed for as long as this stays the same.

Defaults are left out, so that an option which a later release adds changes no fingerprint.
"""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel


def choices_in(value: Any, *but: str) -> object:
    if isinstance(value, BaseModel) or is_dataclass(value):
        fields = type(value).__pydantic_fields__  # type: ignore[union-attr]
        return {
            name: choices_in(chosen)
            for name, field in fields.items()
            if name not in but and not field.exclude
            if (chosen := getattr(value, name)) != field.get_default(call_default_factory=True)
        }
    if isinstance(value, Mapping):
        return {str(key): choices_in(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(choices_in, value))
    return repr(value) if isinstance(value, str) else str(value)
