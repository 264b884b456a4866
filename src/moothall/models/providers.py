"""Connect to the provider that a model's spec names, as a pydantic-ai model."""

import os
from typing import Any, Self

from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import infer_model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.providers import Provider, infer_provider_class

from moothall.errors import SetupError, require_variable
from moothall.models.spec import ModelSpec

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

_WIRE_FORMATS = ("anthropic", "openai-responses", "openai-chat", "openai")


class ReplyWithheld(SetupError):
    """The model or its provider would not answer. A retry would only be paid for again."""

    @classmethod
    def by_model(cls, model: str) -> Self:
        return cls(f"{model} refused to answer. Reword the request, or use another model.")

    @classmethod
    def by_filter(cls, model: str, reason: str = "") -> Self:
        why = f" ({reason:.50})" if reason not in ("", "content_filter") else ""
        return cls(
            f"The provider's content filter blocked the call to {model}{why}. Reword the request, "
            "change the filter in your account, or use another model."
        )


def connect(spec: ModelSpec, key: str | None = None) -> Backend:
    """Return the backend for the spec. Raise SetupError if a key or a package is missing."""
    if isinstance(spec.backend, Backend):
        return spec.backend
    if spec.api_key_env:
        key = require_variable(spec.api_key_env, f"{spec.name} needs a key.")
    name = spec.name
    arguments = {"api_key": key} if key else {}
    if spec.base_url:
        name = ":".join(_split_wire_format(name))
        # Without a stand-in, the SDK would send the provider's real key to this address.
        arguments = {"base_url": spec.base_url, "api_key": key or "none"}

    def provider(kind: str) -> Provider[Any]:
        return infer_provider_class(kind)(**arguments)

    try:
        return infer_model(name, provider) if arguments else infer_model(name)
    except ImportError as error:
        raise SetupError(f"{spec.name} needs another package. {error}") from None
    except (errors.UserError, ValueError, TypeError) as error:
        advice = str(error).partition(" or pass it via")[0].splitlines()[0].rstrip(".")
        raise SetupError(f"Cannot use {spec.name}. {advice}.") from None


def _split_wire_format(name: str) -> tuple[str, str]:
    """Return the format that a server at a `base_url` speaks, and the model's name there."""
    wire, _, rest = name.partition(":")
    if wire not in _WIRE_FORMATS or not rest:
        return "openai-chat", name
    if wire == "openai":
        return "openai-chat", rest
    return wire, rest


def is_own_chat_server(spec: ModelSpec) -> bool:
    """Return whether the user runs a server in OpenAI's chat format, such as Ollama or vLLM."""
    if not spec.base_url or spec.backend:
        return False
    wire, _ = _split_wire_format(spec.name)
    return wire == "openai-chat"


def profile_of(backend: Backend) -> ModelProfile:
    """Return what pydantic-ai knows of the model, which is nothing for a chain of fallbacks."""
    return {} if isinstance(backend, FallbackModel) else backend.profile


def speaks_openai(backend: Backend) -> bool:
    """Return whether the backend uses one of OpenAI's formats.

    Class names are compared, since importing the classes would load OpenAI's SDK for every
    provider.
    """
    kinds = {kind.__name__ for kind in type(backend).__mro__}
    return not kinds.isdisjoint({"OpenAIChatModel", "OpenAIResponsesModel"})
