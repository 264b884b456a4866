"""Read a provider's error, and explain it with a cause and a remedy."""

import re
from urllib.parse import urlsplit

from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model as Backend

from moothall.errors import ModelError, MoothallError, SetupError, describe_error
from moothall.formats.text import collapse_spaces
from moothall.models.prompt import PromptTooLong
from moothall.models.providers import ReplyWithheld
from moothall.models.spec import ModelSpec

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
"""The variables for API keys that are not named PROVIDER_API_KEY."""
_FILTER_MESSAGE = re.compile(
    r"content.?(filter|policy|management policy|exists risk)|usage polic|data_?inspection_?failed"
    r"|(input|prompt) was flagged"
)
"""As Azure, Anthropic, OpenAI, DeepSeek, Alibaba and OpenRouter word it."""
_TOO_LONG_MESSAGE = re.compile(
    r"(prompt|input|request|messages?) (is |are )?too (long|large)|too many (input )?tokens"
    r"|exceed\w* .{0,40}context|context.{0,30}(exceed|overflow|too)"
    r"|longer than .{0,30}(context|length)"
)
"""For servers that pydantic-ai does not know, such as llama.cpp, LM Studio and gateways."""


def server_message(error: Exception) -> str:
    """Return the server's own message, on one line."""
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (body.get("error") or body.get("message")):
        body = body.get("error") or body["message"]
    return collapse_spaces(str(body or error))[:300]


def searchable_message(error: Exception) -> str:
    """Return the server's whole error in lower case, without the model's name.

    The name may hold any word, such as "vision", and so would mislead a search.
    """
    message = str(getattr(error, "body", None) or error).lower()
    name = str(getattr(error, "model_name", "")).lower()
    return re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "", message)


def is_filtered(error: Exception) -> bool:
    """Return whether the provider's content filter blocked the call."""
    return isinstance(error, errors.ContentFilterError) or (
        isinstance(error, errors.ModelAPIError)
        and bool(_FILTER_MESSAGE.search(searchable_message(error)))
    )


def is_too_long(error: Exception) -> bool:
    """Return whether the server refused the prompt for its length."""
    status = getattr(error, "status_code", None)
    if isinstance(error, errors.ModelContextWindowExceededError) or status == 413:
        return True
    return status in (400, 422, 500) and bool(_TOO_LONG_MESSAGE.search(searchable_message(error)))


def needs_room_to_think(error: Exception) -> bool:
    """Return whether Anthropic refused a cap that is no higher than the thinking budget."""
    return bool(re.search(r"max_tokens.*greater than.*budget_tokens", searchable_message(error)))


def _key_variable(spec: ModelSpec, backend: Backend) -> str:
    if spec.api_key_env or spec.base_url:
        return spec.api_key_env or "api_key_env"
    provider = backend.system if spec.backend else re.split("[:/]", spec.name)[0]
    family = provider.partition("-")[0]
    known = _KEY_VARIABLES.get(provider) or _KEY_VARIABLES.get(family)
    return known or f"{family.upper()}_API_KEY"


def explain_error(error: Exception, spec: ModelSpec, backend: Backend) -> MoothallError:
    """Return a SetupError if only a person can mend the fault, and else a ModelError."""
    name = spec.name
    host = urlsplit(backend.base_url or "").netloc.rpartition("@")[2]  # without credentials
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
    if is_too_long(error):
        return PromptTooLong(f"The prompt is too long for {name}. Set its `context` to its window.")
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
