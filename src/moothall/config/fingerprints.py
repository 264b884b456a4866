"""Turn a user's settings into JSON for a fingerprint. A room resumes only while that is unchanged.

Defaults are left out, so that an option which a later release adds changes no fingerprint.
"""

from collections.abc import Mapping

from pydantic import BaseModel


def non_default_settings(value: object, *ignored: str) -> object:
    """Return the settings in `value` that differ from their defaults, as JSON."""
    if isinstance(value, BaseModel):
        chosen = {}
        for name, field in type(value).model_fields.items():
            setting = getattr(value, name)
            is_default = setting == field.get_default(call_default_factory=True)
            if not (is_default or field.exclude or name in ignored):
                chosen[field.alias or name] = non_default_settings(setting)
        return chosen
    if isinstance(value, Mapping):
        return {str(key): non_default_settings(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [non_default_settings(item) for item in value]
    return repr(value) if isinstance(value, str) else str(value)
