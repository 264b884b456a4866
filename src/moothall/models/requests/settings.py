"""Find the settings that a model's provider cannot be sent, and warn of each of them once."""

import logging
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_ai.exceptions import DeprecatedModelWarning, UnsupportedSettingWarning
from pydantic_ai.models import Model as Backend
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from moothall.errors import suggest_name
from moothall.models.providers import profile_of, speaks_openai
from moothall.models.requests.sampling import dropped_sampling_settings
from moothall.models.spec import ModelSpec

log = logging.getLogger("moothall")

_KEPT_BY_MOOTHALL = ("max_retries",)
_CITING_PROVIDERS = ("anthropic", "bedrock", "xai")
_MISSING_TIERS = {
    "anthropic": ("flex", "priority"),
    "groq": ("priority",),
    "xai": ("flex",),
}
_NO_SUCH_SETTING = "Remove it, or give the server's own field under `extra_body`."
_NO_SAMPLING = "The model refuses it, always or beside settings such as `thinking`. Remove it."


def warn_of_unsent_settings(spec: ModelSpec, backend: Backend) -> None:
    """Log one warning for each of the user's settings that will have no effect."""
    for each in _backends_in(backend):
        settings = {**(each.settings or {}), **spec.settings}
        remedies = dict.fromkeys(dropped_sampling_settings(settings, each), _NO_SAMPLING)
        for name, value in settings.items():
            if remedy := _find_remedy(name, value, settings, spec, each):
                remedies[name] = remedy
        for name, remedy in remedies.items():
            warn_of_unsent(spec, name, remedy)
            _mute_library_warning(name)
    if spec.slots > 1 and not spec.is_local:
        warn_of_unsent(spec, "slots", "It is only for the local model, so remove it.")
    if spec.backend or spec.is_local:
        for name in ("base_url", "api_key_env"):
            if getattr(spec, name):
                warn_of_unsent(spec, name, "This model makes its own connection, so remove it.")


def warn_if_deprecated(spec: ModelSpec, backend: Backend) -> None:
    """Log once that a provider is retiring the model, in place of a warning at every call."""
    for each in _backends_in(backend):
        if deprecation := profile_of(each).get("deprecation"):
            warnings.filterwarnings("ignore", category=DeprecatedModelWarning)
            when = f" on {deprecation.retirement_date}" if deprecation.retirement_date else ""
            other = deprecation.replacement or "another model"
            log.warning("The provider retires %s%s. Move to %s.", spec.name, when, other)


def warn_of_unsent(spec: ModelSpec, setting: str, remedy: str) -> None:
    log.warning("%s cannot be sent `%s`, and runs without it. %s", spec.name, setting, remedy)


def effort_for_unknown_model(spec: ModelSpec, backend: Backend) -> str | None:
    """Return `thinking` as OpenAI's reasoning effort, for a server whose model is not known.

    A gateway's alias says nothing of what the model can do, so the server has to say.
    """
    thinking = spec.settings.get("thinking")
    if thinking is None or "openai_reasoning_effort" in spec.settings or _can_think(backend):
        return None
    if not (spec.base_url and speaks_openai(backend)):
        return None
    return str({True: "medium", False: "none"}.get(thinking, thinking))


def _mute_library_warning(setting: str) -> None:
    """Keep pydantic-ai from warning of the setting too, with a line of its own source."""
    names_it = rf".*\b{re.escape(setting)}\b"
    warnings.filterwarnings("ignore", names_it, UnsupportedSettingWarning)
    warnings.filterwarnings("ignore", f"Sampling parameters{names_it}", UserWarning)


def _find_remedy(
    name: str, value: Any, settings: Mapping[str, Any], spec: ModelSpec, backend: Backend
) -> str | None:
    """Return what the user can do about a setting, or None if it is sent."""
    if name in _KEPT_BY_MOOTHALL or value is None or backend.system in ("function", "test"):
        return None
    known = _known_settings(backend)
    if known and name not in known:
        return f"Its provider has no such setting. {suggest_name(name, known)}"
    # Unlike the public attribute, this includes what the model's profile rules out.
    if name in backend._unsupported_settings():
        return _NO_SUCH_SETTING
    profile = profile_of(backend)
    match name:
        case "thinking":
            can_think = spec.is_local or _can_think(backend)
            is_sent = can_think or effort_for_unknown_model(spec, backend) or not value
        case "thinking_summary":
            is_sent = _takes_summary_switch(value, settings, backend)
        case "cache":
            is_sent = profile.get("supports_cache") or not value
        case "citations":
            is_sent = backend.system in _CITING_PROVIDERS or not value
        case "service_tier":
            is_sent = value not in _MISSING_TIERS.get(backend.system, ())
        case _:
            is_sent = name not in profile.get("openai_unsupported_model_settings", ())  # type: ignore[operator]
    return None if is_sent else _NO_SUCH_SETTING


def _can_think(backend: Backend) -> bool:
    profile = profile_of(backend)
    return bool(profile.get("supports_thinking") or profile.get("thinking_always_enabled"))


def _takes_summary_switch(wanted: bool, settings: Mapping[str, Any], backend: Backend) -> bool:
    profile = profile_of(backend)
    by_default = profile.get("thinking_enabled_by_default") or profile.get(
        "thinking_always_enabled"
    )
    if not (_can_think(backend) and settings.get("thinking", by_default)):
        return not wanted
    is_chat_format = "OpenAIChatModel" in {kind.__name__ for kind in type(backend).__mro__}
    return not (wanted and is_chat_format)


def _known_settings(backend: Backend) -> set[str]:
    """Return the names of the settings that the backend declares, or none if it declares none."""
    known: set[str] = set()
    for kind in type(backend).__mro__:
        name = kind.__name__.replace("BedrockConverse", "Bedrock")
        declared = getattr(sys.modules.get(kind.__module__), f"{name}Settings", None)
        if declared and declared is not ModelSettings:
            known |= declared.__annotations__.keys()
    return known


def _backends_in(backend: Backend) -> Iterator[Backend]:
    if isinstance(backend, FallbackModel):
        for each in backend.models:
            yield from _backends_in(each)
    elif isinstance(backend, WrapperModel):
        yield from _backends_in(backend.wrapped)
    else:
        yield backend
