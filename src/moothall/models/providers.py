"""From a model's name to a pydantic-ai model, and from its errors to a cause and a remedy."""

import os
from typing import Any
from urllib.parse import urlsplit

from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import infer_model
from pydantic_ai.providers import Provider, infer_provider_class

from moothall.errors import ModelError, MoothallError, SetupError, describe
from moothall.models.spec import ModelSpec

os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

_WIRES = ("anthropic", "openai-responses", "openai-chat", "openai")


def connect(spec: ModelSpec, key: str | None = None) -> Backend:
    if isinstance(spec.backend, Backend):
        return spec.backend
    if spec.api_key_env and not (key := os.environ.get(spec.api_key_env, "").strip()):
        raise SetupError(f"{spec.name} needs a key. Set the variable {spec.api_key_env}.")

    name, arguments = spec.name, {"api_key": key} if key else {}
    if spec.base_url:
        wire, _, rest = name.partition(":")
        if wire not in _WIRES or not rest:
            wire, rest = "openai", name
        name = f"{'openai-chat' if wire == 'openai' else wire}:{rest}"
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


def is_provider(name: str) -> bool:
    try:
        infer_provider_class(name)
    except ImportError:
        return True
    except ValueError:
        return False
    return True


def explain(error: Exception, spec: ModelSpec, backend: Backend) -> MoothallError:
    """A SetupError if only a person can mend it, else a ModelError."""
    name, host = spec.name, urlsplit(backend.base_url or "").netloc.rpartition("@")[2]
    status = getattr(error, "status_code", None)
    if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403):
        # The provider's own words are left out, since some quote the key.
        usual = "api_key_env" if spec.base_url else f"{backend.system.upper()}_API_KEY"
        return SetupError(
            f"{host} refused the API key for {name}. Check {spec.api_key_env or usual}."
        )
    if isinstance(error, errors.ModelNotFoundError) or status == 404:
        return SetupError(f"{host} does not know the model {name}. Check its name and address.")
    if isinstance(error, errors.ModelQuotaExceededError):
        return SetupError(f"The account for {name} is out of credit. Top it up, then resume.")
    if isinstance(error, errors.ModelContextWindowExceededError):
        return SetupError(f"The prompt is too long for {name}. Set its `context` to its window.")
    if isinstance(error, errors.ModelTimeoutError | errors.ModelRequestTimeout):
        return ModelError(f"{name} timed out. Try again, or raise `timeout` in its settings.")
    if isinstance(error, errors.ModelConnectionError) and not error.in_stream:
        return SetupError(f"Cannot reach {name} at {host}. Check the address and the network.")
    if isinstance(error, errors.ModelRequestRejectedError | errors.UserError) or status == 400:
        return SetupError(f"{name} refused the request. Check its settings. {describe(error):.400}")
    if status:
        return ModelError(f"{name} answered with HTTP {status}. Try again later.")
    return ModelError(f"The call to {name} failed. {describe(error):.400}")
