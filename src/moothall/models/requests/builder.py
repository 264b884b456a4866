"""Build the request for a prompt, from what is known and has been learnt of the model's server."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

from pydantic_ai import messages as ai
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from moothall.models.local.decoding import local_settings
from moothall.models.prompt import Prompt
from moothall.models.providers import is_own_chat_server, profile_of, speaks_openai
from moothall.models.requests import media, schemas
from moothall.models.requests.caching import CachePlan, CachePlanner
from moothall.models.requests.caps import USUAL_REPLY_TOKENS, OutputCaps, ReplyBudget
from moothall.models.requests.fallbacks import Feature
from moothall.models.requests.messages import build_messages
from moothall.models.requests.settings import effort_for_unknown_model, warn_of_unsent
from moothall.models.spec import Medium, ModelSpec
from moothall.protocol.values import digest_of

_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Request:
    """One attempt's request, ready for pydantic-ai."""

    prompt: Prompt
    messages: list[ai.ModelMessage]
    settings: ModelSettings
    parameters: ModelRequestParameters
    budget: ReplyBudget
    cap: int | None
    features: frozenset[Feature]
    """What it could do without, if the server refuses it."""
    stops_runaways: bool
    """Whether a reply that keeps repeating itself is stopped. A capable model's may be meant."""

    @property
    def is_capped_by_budget(self) -> bool:
        return self.cap == self.budget.tokens


class RequestBuilder:
    """Builds one model's requests, and remembers what its server has refused."""

    def __init__(self, spec: ModelSpec, backend: Backend) -> None:
        self._spec = spec
        self._backend = backend
        self.caps = OutputCaps(spec, backend)
        self._cache_planner = CachePlanner()
        self._refused: set[str] = set()
        """Features, and the digests of files and schemas. One damaged picture says nothing of
        the next."""

    def unsupported_media(self, prompt: Prompt) -> frozenset[Medium]:
        """Return the kinds of file in the prompt that the model is known not to take."""
        return frozenset(
            media.medium_of(file)
            for file in prompt.files
            if media.is_unsupported(self._spec, self._backend, file)
        )

    def refused_media(self, prompt: Prompt) -> frozenset[Medium]:
        """Return the kinds of those files in the prompt that the server has refused before."""
        return frozenset(media.medium_of(f) for f in prompt.files if f.digest in self._refused)

    def plan_cache(self, prompt: Prompt) -> CachePlan | None:
        """Return what to cache, or None if that is up to the provider or the user."""
        configured = (*self._spec.settings, *(self._backend.settings or ()))
        is_left_to_user = any("cache" in key for key in configured)
        if is_left_to_user or not profile_of(self._backend).get("supports_cache"):
            return None
        return self._cache_planner.plan(prompt)

    def build(
        self,
        prompt: Prompt,
        budget: ReplyBudget,
        cache: CachePlan | None,
        without: Collection[Feature],
    ) -> Request:
        """Return the request, without the given features and those that were refused before."""
        left_out = {*without, *self._refused}
        features: set[Feature] = set(media.media_in(prompt))
        settings = self._base_settings(prompt)

        cap = None if "cap" in left_out else self.caps.cap_for(budget)
        if cap and not self.caps.configured and (cap > USUAL_REPLY_TOKENS or cap < budget.tokens):
            features.add("cap")
        if cap and is_own_chat_server(self._spec) and "old cap field" not in left_out:
            # Ollama and others ignore the new field, while those that want it say so.
            settings.pop("max_tokens", None)
            settings["extra_body"] = {"max_tokens": cap, **settings.get("extra_body", {})}
            features.add("old cap field")
        elif cap:
            settings["max_tokens"] = cap

        effort = effort_for_unknown_model(self._spec, self._backend)
        if effort and "thinking" not in left_out:
            settings["openai_reasoning_effort"] = effort
            features.add("thinking")

        cache_points = frozenset[int]()
        if cache and "cache" not in left_out:
            settings["cache"], cache_points = cache
            features.add("cache")

        parameters = ModelRequestParameters()
        if prompt.tools:  # not every provider takes a schema beside them, so that is only asked for
            parameters = schemas.tool_parameters(prompt.tools)
        elif prompt.schema and "schema" not in left_out and self._can_enforce(prompt.schema):
            parameters = schemas.reply_parameters(prompt.schema)
            features.add("schema")

        messages = build_messages(prompt, cache_points)
        typed = cast(ModelSettings, settings)
        return Request(
            prompt,
            messages,
            typed,
            parameters,
            budget,
            cap,
            frozenset(features),
            stops_runaways=self._spec.is_small,
        )

    def note_refusal(self, refused: Request, feature: Feature) -> None:
        """Remember that the server took the request once this feature was left out."""
        prompt = refused.prompt
        match feature:
            case "pdfs" | "pictures":
                self._refused |= {f.digest for f in prompt.files if media.medium_of(f) == feature}
            case "schema":
                self._refused.add(digest_of(prompt.schema))
            case "cap":
                assert refused.cap is not None
                self.caps.note_refusal(refused.cap)
            case "thinking" if feature not in self._refused:
                warn_of_unsent(self._spec, feature, "Its server refuses it, so remove it.")
                self._refused.add(feature)
            case _:
                self._refused.add(feature)

    def _can_enforce(self, schema: dict[str, Any]) -> bool:
        """Return whether the server can enforce the schema. The prompt states it in any case."""
        if not profile_of(self._backend).get("supports_json_schema_output"):
            return False
        if schema.get("type") != "object" or digest_of(schema) in self._refused:
            return False
        # Only OpenAI's formats can carry a schema outside of a strict mode.
        return speaks_openai(self._backend) or schemas.is_closed(schema)

    def _base_settings(self, prompt: Prompt) -> dict[str, Any]:
        settings: dict[str, Any] = dict(self._spec.settings)
        if "timeout" not in (self._backend.settings or {}):
            settings.setdefault("timeout", _TIMEOUT_SECONDS)
        if self._spec.is_local:
            settings = local_settings(settings, prompt)
        settings.pop("max_retries", None)
        if "max_retries" not in self._backend.unsupported_settings:
            settings["max_retries"] = 0  # the SDK's own would go uncharged
        return settings
