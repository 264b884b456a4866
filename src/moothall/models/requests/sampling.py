"""Tell which sampling settings, such as `temperature`, pydantic-ai will take out of a request."""

import warnings
from collections.abc import Mapping
from typing import Any, cast

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.profiles.openai import SAMPLING_PARAMS
from pydantic_ai.settings import ModelSettings

from moothall.models.providers import profile_of, speaks_openai

_SAMPLING = (*SAMPLING_PARAMS, "top_k")


def dropped_sampling_settings(settings: Mapping[str, Any], backend: Backend) -> list[str]:
    """Return the names of those that the model refuses, alone or beside the other settings."""
    given = _sampling_names(settings)
    if not given:
        return []
    if speaks_openai(backend):  # these drop theirs only as they send
        is_reasoning = _is_reasoning(settings, backend)
        return [name for name in SAMPLING_PARAMS if name in settings and is_reasoning]
    try:
        with warnings.catch_warnings(action="ignore"):
            kept, _ = backend.prepare_request(
                cast(ModelSettings, dict(settings)), ModelRequestParameters()
            )
    except UserError:  # the first call reports it
        return []
    return [name for name in given if name not in _sampling_names(kept or {})]


def _sampling_names(settings: Mapping[str, Any]) -> list[str]:
    extra = settings.get("extra_body") or ()
    return [name for name in _SAMPLING if name in settings or name in extra]


def _is_reasoning(settings: Mapping[str, Any], backend: Backend) -> bool:
    profile = profile_of(backend)
    if not profile.get("openai_supports_reasoning"):
        return False
    if not profile.get("openai_supports_reasoning_effort_none"):
        return True
    thinking = settings.get("thinking", profile.get("thinking_enabled_by_default"))
    return settings.get("openai_reasoning_effort", thinking) not in (None, False, "none")
