"""The settings with which a user names a model."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from moothall.config.options import OneOrMore, Options
from moothall.config.paths import base_folder
from moothall.config.problems import require_known_keys

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Backend

Medium = Literal["pdfs", "pictures"]
"""A kind of file that is attached to a prompt as it is."""


def _is_unset(value: object) -> bool:
    """Keep a key out of dumps until it is set, so that adding it changed no stored digest."""
    return value is None


class Price(Options):
    """Dollars for a million tokens."""

    input: NonNegativeFloat
    """Of prompts."""
    output: NonNegativeFloat
    """Of replies."""
    cached: NonNegativeFloat | None = Field(None, exclude_if=_is_unset)
    """Of prompts that are read from the provider's cache. By default, `input` less the listed
    discount."""


class ModelSpec(Options):
    """In place of the mapping, its name will do. In a list, each rejection moves one up."""

    name: str
    """`local`, `local:SOURCE`, `PROVIDER:NAME`, or any name that the server at `base_url` knows."""
    base_url: str | None = None
    """A server that speaks OpenAI's chat format. Begin the name with `anthropic:` or
    `openai-responses:` for those."""
    api_key_env: str | None = None
    """The variable that holds the key. Without it, no key is sent to a `base_url`."""
    context: Annotated[int, Field(ge=256)] | None = None
    """The window in tokens. Set it for your own server, which may cut long prompts silently."""
    slots: Annotated[int, Field(ge=1, le=64)] = 1
    """How many calls the local model works on at once. Each further one takes 0.6 GB at the usual
    window."""
    price: Price | None = None
    """In place of the listed price."""
    small: bool | None = None
    """It gets shorter prompts, and tighter forms for replies. By default, the local model does."""
    tool_calls: bool | None = None
    """It has tool calls of its own. By default, all but a small model are taken to, and the local
    model's chat template says."""
    takes: tuple[Medium, ...] | None = Field(None, exclude_if=_is_unset)
    """The kinds of file that are attached for it. By default, that is known or learnt."""
    settings: dict[str, Any] = {}
    """pydantic-ai's model settings, such as `max_tokens`, `thinking` and `cache`, passed on as they
    are."""
    backend: Any = Field(None, exclude=True, repr=False)
    """In Python only: a pydantic-ai model object, to give it the other keys."""

    @property
    def is_local(self) -> bool:
        """Whether it is the embedded model, which Moothall runs itself."""
        return not (self.base_url or self.backend) and self.name.partition(":")[0] == "local"

    @property
    def is_small(self) -> bool:
        """Whether it gets the prompts that are meant for small models."""
        return self.is_local if self.small is None else self.small

    @field_validator("name")
    @classmethod
    def _resolve_local_file(cls, name: str, info: ValidationInfo) -> str:
        kind, _, source = name.strip().partition(":")
        if kind == "local" and source:
            path = base_folder(info) / source
            if path.is_file():
                return f"local:{path.absolute()}"
        return name.strip()

    @field_validator("base_url")
    @classmethod
    def _validate_base_url(cls, url: str | None) -> str | None:
        if url is not None and (urlsplit(url).scheme not in ("http", "https")):
            raise ValueError(f"'{url}' is not an address. Write it as http://localhost:11434/v1")
        return url

    @field_validator("backend")
    @classmethod
    def _validate_backend(cls, backend: Any) -> Any:
        if not (backend is None or hasattr(backend, "request_stream")):
            raise ValueError("`backend` is for Python, and takes a pydantic-ai model. Remove it.")
        return backend

    @field_validator("settings")
    @classmethod
    def _validate_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        from pydantic_ai.settings import ModelSettings

        # A provider's own settings begin with its name.
        common = {key: None for key in settings if not _is_provider(key.partition("_")[0])}
        require_known_keys(common, ModelSettings.__annotations__)
        return settings

    @model_validator(mode="after")
    def _validate_provider(self) -> "ModelSpec":
        if self.base_url or self.backend or self.is_local:
            return self
        provider, _, name = self.name.partition(":")
        if not (name and _is_provider(provider)):
            raise ValueError(
                f"Unknown model '{self.name}'. Write local, or PROVIDER:NAME with a provider such "
                "as openai, anthropic or google, or give the base_url of a server."
            )
        return self


def _is_provider(name: str) -> bool:
    from pydantic_ai.providers import infer_provider_class

    try:
        infer_provider_class(name)
    except ImportError:  # it is known, and `connect` names the missing package
        return True
    except ValueError:
        return False
    return True


def _expand_shorthand(given: Any) -> Any:
    """Turn a bare name, or a pydantic-ai model, into the keys of a `ModelSpec`."""
    if isinstance(given, str):
        return {"name": given}
    if hasattr(given, "request_stream"):
        return {"name": given.model_name, "backend": given}
    return given


ModelLadder = Annotated[
    OneOrMore[Annotated[ModelSpec, BeforeValidator(_expand_shorthand, str | ModelSpec)]],
    Field(min_length=1),
]
"""One model or several, cheapest first."""

if TYPE_CHECKING:
    _OneModel = str | Mapping[str, Any] | ModelSpec | Backend
    ModelChoice = _OneModel | Sequence[_OneModel]
else:
    ModelChoice = Any
