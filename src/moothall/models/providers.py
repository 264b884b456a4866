"""From a model's name to a pydantic-ai model, and from its errors to a cause and a remedy."""

import os
import re
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import infer_model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.providers import Provider, infer_provider_class

from moothall.errors import ModelError, MoothallError, SetupError, describe_error
from moothall.models.spec import ModelSpec

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

_WIRES = ("anthropic", "openai-responses", "openai-chat", "openai")
_KEY_VARIABLES = {
    "azure": "AZURE_OPENAI_API_KEY",
    "bedrock": "your AWS credentials, or AWS_BEARER_TOKEN_BEDROCK",
    "cohere": "CO_API_KEY",
    "gateway": "PYDANTIC_AI_GATEWAY_API_KEY",
    "github-copilot": "GITHUB_COPILOT_API_KEY",
    "google-cloud": "your Google Cloud credentials, or GOOGLE_API_KEY",
    "heroku": "HEROKU_INFERENCE_KEY",
    "huggingface": "HF_TOKEN",
    "snowflake": "SNOWFLAKE_TOKEN",
    "vercel": "VERCEL_AI_GATEWAY_API_KEY",
}
"""Those that are not PROVIDER_API_KEY."""
_FILTERED = re.compile(
    r"content.?(filter|policy|management policy|exists risk)|usage polic|data_?inspection_?failed"
    r"|(input|prompt) was flagged"
)
"""As Azure, Anthropic, OpenAI, DeepSeek, Alibaba and OpenRouter word it."""


class ReplyWithheld(SetupError):
    """The model or its provider would not answer. Asking again would only be paid for again."""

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
    if isinstance(spec.backend, Backend):
        return spec.backend
    if spec.api_key_env and not (key := os.environ.get(spec.api_key_env, "").strip()):
        raise SetupError(f"{spec.name} needs a key. Set the variable {spec.api_key_env}.")

    name, arguments = spec.name, {"api_key": key} if key else {}
    if spec.base_url:
        name = ":".join(_wire_and_name(name))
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


def _wire_and_name(name: str) -> tuple[str, str]:
    wire, _, rest = name.partition(":")
    if wire not in _WIRES or not rest:
        return "openai-chat", name
    return "openai-chat" if wire == "openai" else wire, rest


def is_own_chat_server(spec: ModelSpec) -> bool:
    """Whether it is some server that speaks OpenAI's chat format, such as Ollama or vLLM."""
    return bool(spec.base_url and not spec.backend) and (
        _wire_and_name(spec.name)[0] == "openai-chat"
    )


def profile_of(backend: Backend) -> ModelProfile:
    """What is known of the model. Of one that falls back from model to model, nothing is."""
    return {} if isinstance(backend, FallbackModel) else backend.profile


def speaks_openai(backend: Backend) -> bool:
    """Told by name, since importing those classes would load OpenAI's SDK for every provider."""
    kinds = {kind.__name__ for kind in type(backend).__mro__}
    return not kinds.isdisjoint({"OpenAIChatModel", "OpenAIResponsesModel"})


def is_provider(name: str) -> bool:
    try:
        infer_provider_class(name)
    except ImportError:
        return True
    except ValueError:
        return False
    return True


def server_message(error: Exception) -> str:
    """What the server said, on one line."""
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body or error).split())[:300]


def searchable_message(error: Exception) -> str:
    """All that the server said, in lower case. A model's name may hold any word, so it is gone."""
    said = str(getattr(error, "body", None) or error).lower()
    name = str(getattr(error, "model_name", "")).lower()
    return re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "", said)


def is_filtered(error: Exception) -> bool:
    return isinstance(error, errors.ContentFilterError) or (
        isinstance(error, errors.ModelAPIError)
        and bool(_FILTERED.search(searchable_message(error)))
    )


def needs_room_to_think(error: Exception) -> bool:
    """Anthropic refuses a cap that is no higher than the tokens set aside for thinking."""
    return bool(re.search(r"max_tokens.*greater than.*budget_tokens", searchable_message(error)))


def _key_variable(spec: ModelSpec, backend: Backend) -> str:
    if spec.api_key_env or spec.base_url:
        return spec.api_key_env or "api_key_env"
    provider = backend.system if spec.backend else re.split("[:/]", spec.name)[0]
    family = provider.partition("-")[0]
    known = _KEY_VARIABLES.get(provider) or _KEY_VARIABLES.get(family)
    return known or f"{family.upper()}_API_KEY"


def explain_error(error: Exception, spec: ModelSpec, backend: Backend) -> MoothallError:
    """A SetupError if only a person can mend it, else a ModelError."""
    name, host = spec.name, urlsplit(backend.base_url or "").netloc.rpartition("@")[2]
    status = getattr(error, "status_code", None)
    if is_filtered(error):
        return ReplyWithheld.by_filter(name)
    if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403):
        # The provider's own words are left out, since some quote the key.
        variable = _key_variable(spec, backend)
        return SetupError(f"{host} refused the API key for {name}. Check {variable}.")
    if isinstance(error, errors.ModelNotFoundError) or status == 404:
        return SetupError(f"{host} does not know the model {name}. Check its name and address.")
    if isinstance(error, errors.ModelQuotaExceededError):
        return SetupError(f"The account for {name} is out of credit. Top it up, then resume.")
    if isinstance(error, errors.ModelContextWindowExceededError):
        return SetupError(f"The prompt is too long for {name}. Set its `context` to its window.")
    if isinstance(error, errors.ModelTimeoutError | errors.ModelRequestTimeout):
        return ModelError(f"{name} timed out. Try again, or raise `timeout` in its settings.")
    if isinstance(error, errors.ModelConnectionError) and error.phase in ("pool", "connect"):
        return SetupError(f"Cannot reach {name} at {host}. Check the address and the network.")
    if isinstance(error, errors.ModelRequestRejectedError | errors.UserError) or status == 400:
        return SetupError(
            f"{name} refused the request. Check its settings. {describe_error(error):.400}"
        )
    if status:
        return ModelError(f"{name} answered with HTTP {status}. Try again later.")
    return ModelError(f"The call to {name} failed. {describe_error(error):.400}")
