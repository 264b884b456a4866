"""One call to one model."""

import asyncio
import itertools
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import genai_prices
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as Backend
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from moothall.errors import BudgetSpent, ModelError, MoothallError
from moothall.models import calls, providers, tries
from moothall.models.endings import is_good_ending
from moothall.models.local.grammars import grammar_for
from moothall.models.prompt import (
    Fitted,
    Material,
    Passage,
    Prompt,
    estimate_tokens,
    fit,
    left_out,
    shortfall,
)
from moothall.models.reasoning import AnswerStream
from moothall.models.spec import ModelSpec, Price
from moothall.protocol.spending import Allowance, Usage
from moothall.reading.office import text_in
from moothall.reading.text import is_document

log = logging.getLogger("moothall")

_FREE = Price(input=0, output=0)
_USUAL_REPLY = 4096
"""Tokens. Every provider accepts an output limit this low; some refuse a higher one."""
_SHORTEST_REPLY = 16
_EXPECTED_REPLY = 500
"""Tokens, of a reply that has not been seen. The estimate doubles as the reply outgrows it."""

_OnText = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    problem: MoothallError | None = None
    """Why the text cannot be used. The call has been paid for all the same."""
    whole: str | None = None
    """If tools were offered: the reply with its calls, as `calls.read` takes it."""
    calls_tools: bool = False
    by_accident: bool = False
    """Its problem lies in the network or the budget, and not in what the model wrote."""
    read_little: bool = False
    """The server counted so few tokens of the prompt that it may have cut it."""


class _NoReply(Exception):
    """A try failed before its reply began."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Model:
    def __init__(self, spec: ModelSpec, backend: Backend, weights: str = "") -> None:
        self.spec, self._backend = spec, backend
        self.weights = weights
        """Tells the user's own file of weights from another of the same name."""
        self.is_scripted = backend.system in ("function", "test")
        self._price = spec.price or (_FREE if spec.is_local or self.is_scripted else None)

    @property
    def priced(self) -> bool:
        return self._cost(RequestUsage(input_tokens=1)) is not None

    @property
    def provider(self) -> str:
        return self._backend.system

    @property
    def window(self) -> int | None:
        return self.spec.context or self._backend.context_window

    @property
    def calls_tools(self) -> bool:
        """Whether it takes tools from its provider, and need not be shown them in the prompt."""
        if self.spec.tool_calls is not None:
            return self.spec.tool_calls
        return not self.spec.is_small and self._backend.profile.get("supports_tools", True)

    def fit(self, prompt: Prompt) -> Fitted:
        """The prompt as this model is to be sent it, with what that leaves out."""
        whole = self._readable(prompt)
        shown = self._within_window(whole)
        unseen = (*left_out(whole, shown), *(file.name for file in whole.illustrations))
        return Fitted(shown, unseen, shortfall(whole, shown, self.spec.name))

    async def complete(
        self, fitted: Fitted, account: tries.Account, on_text: _OnText | None
    ) -> Reply:
        """The caller is to charge the reply's usage, in place of what the account last expected."""
        settings: dict[str, Any] = {"timeout": 300, **self.spec.settings}
        if self.spec.is_local:
            settings = {"temperature": _temperature(fitted.prompt), **settings}
            if grammar := grammar_for(fitted.prompt):
                settings.setdefault("extra_body", {"grammar": grammar})
        retries = 0
        if "max_retries" not in self._backend.unsupported_settings and not self.is_scripted:
            retries = settings.get("max_retries", tries.RETRIES)
            settings["max_retries"] = 0

        failures = 0
        while True:
            try:
                return await self._try(fitted.prompt, dict(settings), account, on_text)
            except _NoReply as failure:
                error = failure.error
            failures += 1
            await (account.cut_off() if tries.may_be_billed(error) else account.expect(Usage()))
            if failures > retries or not tries.may_pass(error):
                break
            await asyncio.sleep(tries.asked_wait(error) or tries.backoff(failures))
        problem = providers.explain(error, self.spec, self._backend)
        if isinstance(problem, ModelError):  # the hub will offer the work again at once
            await asyncio.sleep(tries.asked_wait(error))
        raise problem

    async def _try(
        self,
        prompt: Prompt,
        settings: dict[str, Any],
        account: tries.Account,
        on_text: _OnText | None,
    ) -> Reply:
        affordable, limit = self._affordable(prompt, account.allowance)
        if rationed := affordable < settings.get("max_tokens", _USUAL_REPLY):
            settings["max_tokens"] = affordable

        response, problem = await self._stream(
            prompt, cast(ModelSettings, settings), account, on_text
        )
        by_accident = broke_off = problem is not None
        if prompt.tools:
            response = calls.untangled(response, [tool.name for tool in prompt.tools])
        text = calls.answer_of(response, prompt.request).encode(errors="replace").decode()
        if problem is None and response.finish_reason == "length":
            problem = ModelError(
                f"The reply of {self.spec.name} was cut off at its output limit. Ask for less, "
                "or raise `max_tokens` in its settings."
            )
            if by_accident := rationed:
                problem = BudgetSpent(
                    f"The budget ran out during a reply of {self.spec.name}.", limit
                )
        elif problem is None and not _came_to_its_end(response):
            by_accident = broke_off = True
            reason = _given_reason(response)
            said = f" Its server gave the reason '{reason:.50}'." if reason else ""
            problem = ModelError(f"The reply of {self.spec.name} broke off before its end.{said}")
        elif problem is None and not (text.strip() or response.tool_calls):
            has_reasoned = response.thinking or (response.text or "").strip()
            what = "held reasoning and no answer" if has_reasoned else "was empty"
            problem = ModelError(f"The reply of {self.spec.name} {what}.")
        usage = self._usage(prompt, response, broke_off=broke_off)
        whole = calls.record(response, text) if prompt.tools and not problem else None
        read_little = self._read_little(prompt, usage)
        return Reply(
            text, usage, problem, whole, bool(response.tool_calls), by_accident, read_little
        )

    async def _stream(
        self,
        prompt: Prompt,
        settings: ModelSettings,
        account: tries.Account,
        on_text: _OnText | None,
    ) -> tuple[ai.ModelResponse, MoothallError | None]:
        longest = settings.get("max_tokens") or math.inf
        expected, size = int(min(_EXPECTED_REPLY, longest)), 0
        await account.expect(self._estimate(prompt.tokens, expected))
        stream = None
        answer = AnswerStream(prompt.request)
        try:
            async with model_request_stream(
                self._backend,
                _messages(prompt),
                model_settings=settings,
                model_request_parameters=self._parameters(prompt),
            ) as stream:
                async for event in stream:
                    size += tries.size_of(event)
                    if expected < min(estimate_tokens(size), longest):
                        expected = int(min(2 * estimate_tokens(size), longest))
                        await account.expect(self._estimate(prompt.tokens, expected))
                    if on_text and (text := answer.feed(_text_of(event))):
                        await on_text(text)
            return stream.get(), None
        except MoothallError:
            raise
        except Exception as error:
            if stream is None:
                raise _NoReply(error) from None
            return stream.get(), providers.explain(error, self.spec, self._backend)

    def _readable(self, prompt: Prompt) -> Prompt:
        """With its files in a form that the model takes. Illustrations that remain are not sent."""
        if self.spec.is_local:
            return _with_documents_quoted(prompt)
        attachments = (*prompt.attachments, *prompt.illustrations)
        return replace(prompt, attachments=attachments, illustrations=())

    def _within_window(self, prompt: Prompt) -> Prompt:
        if prompt.schema:
            prompt = replace(prompt, system=f"{prompt.system}\n{prompt.wish}".strip())
        if window := self.window:
            kept = min(self.spec.settings.get("max_tokens") or _USUAL_REPLY, window // 4)
            return fit(prompt, window - kept, self.spec.name)
        return prompt

    def _affordable(
        self, prompt: Prompt, allowance: Allowance
    ) -> tuple[int, Literal["tokens", "usd"]]:
        """How long a reply may be, and which limit says so."""
        most: dict[Literal["tokens", "usd"], int] = {"tokens": allowance.tokens - prompt.tokens}
        if for_thousand := self._cost(RequestUsage(output_tokens=1000)):
            left = allowance.usd - (self._cost(RequestUsage(input_tokens=prompt.tokens)) or 0)
            most["usd"] = int(left / for_thousand * 1000)
        limit = min(most, key=most.__getitem__)
        if most[limit] < _SHORTEST_REPLY:
            what = "dollars" if limit == "usd" else limit
            why = f"The budget has too few {what} left for a call to {self.spec.name}."
            raise BudgetSpent(why, limit)
        return most[limit], limit

    def _parameters(self, prompt: Prompt) -> ModelRequestParameters:
        if prompt.tools:  # not every provider takes a schema beside them, so that is only asked for
            tools = [
                ToolDefinition(name=name, description=about, parameters_json_schema=dict(schema))
                for name, about, schema in prompt.tools
            ]
            return ModelRequestParameters(function_tools=tools)
        native = self._backend.profile.get("supports_json_schema_output")
        if not (native and prompt.schema and prompt.schema.get("type") == "object"):
            return ModelRequestParameters()
        return ModelRequestParameters(
            output_mode="native",
            output_object=OutputObjectDefinition(dict(prompt.schema), name="reply"),
            prompted_output_template=False,
        )

    def _usage(self, prompt: Prompt, response: ai.ModelResponse, *, broke_off: bool) -> Usage:
        used = response.usage
        written = estimate_tokens(sum(map(tries.size_of, response.parts)))
        # Some providers give a count at the start of a reply, and the true one only at its end.
        is_stale = broke_off and used.output_tokens < written
        if used.input_tokens and used.output_tokens and not is_stale:
            return self._priced(used)
        written = written if is_stale else used.output_tokens or written
        return self._estimate(used.input_tokens or prompt.tokens, written)

    def _estimate(self, read: int, written: int) -> Usage:
        return self._priced(RequestUsage(input_tokens=read, output_tokens=written)).as_estimate()

    def _priced(self, used: RequestUsage) -> Usage:
        usd = self._cost(used)
        return Usage(
            calls=1,
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            usd=usd or 0,
            unpriced=usd is None,
        )

    def _read_little(self, prompt: Prompt, usage: Usage) -> bool:
        if self.is_scripted or prompt.tools or prompt.tokens <= max(1000, 2 * usage.input_tokens):
            return False
        log.warning(
            "%s read %d tokens of a prompt of about %d, so its server may have cut the prompt. "
            "Set the model's `context` to the server's window.",
            *(self.spec.name, usage.input_tokens, prompt.tokens),
        )
        return True

    def _cost(self, used: RequestUsage) -> float | None:
        if price := self._price:
            return (used.input_tokens * price.input + used.output_tokens * price.output) / 1e6
        name, url = self._backend.model_name, self._backend.base_url
        for where in ({"provider_api_url": url}, {"provider_id": self._backend.system}):
            try:
                return float(genai_prices.calc_price(used, name, **cast(Any, where)).total_price)
            except LookupError:
                continue
        return None


@asynccontextmanager
async def open_model(spec: ModelSpec) -> AsyncIterator[Model]:
    reached, key = spec, None
    weights = ""
    if spec.is_local:
        from moothall.models.local.process import serve
        from moothall.models.local.weights import sample_digest

        server = await serve(spec)
        if spec.name.endswith(".gguf"):
            weights = sample_digest(server.path)
        settings = {"max_tokens": server.context // 4, **spec.settings}
        name = f"local:{server.name}"
        spec = spec.model_copy(
            update={"name": name, "context": server.context, "settings": settings}
        )
        reached, key = spec.model_copy(update={"base_url": server.url}), server.key
    async with providers.connect(reached, key) as backend:
        yield Model(spec, backend, weights)


def _given_reason(response: ai.ModelResponse) -> str:
    """Why the reply ended, in the server's own word."""
    return str((response.provider_details or {}).get("finish_reason") or "")


def _came_to_its_end(response: ai.ModelResponse) -> bool:
    if response.finish_reason in ("error", "content_filter"):
        return False
    if reason := _given_reason(response):
        return is_good_ending(reason)
    if response.finish_reason is None and response.provider_url:
        return False  # its wire format always gives a reason
    # Some servers of the chat format never give one, but they count the output only at its end.
    return bool(response.usage.output_tokens)


def _temperature(prompt: Prompt) -> float:
    """Tests sort code out, and cooler samples of it are mostly the rejected draft again."""
    return 0 if not prompt.vary else 1.3 if prompt.form == "python" else 0.8


def _with_documents_quoted(prompt: Prompt) -> Prompt:
    """For a model that reads only text."""
    documents = {file.name: file for file in prompt.attachments if is_document(file.content)}

    def quoted(passage: Passage) -> Passage:
        if isinstance(passage, Material) and (file := documents.get(passage.name)):
            return replace(passage, text=f"The file {file.name}:\n{text_in(file)}")
        return passage

    others = tuple(file for file in prompt.attachments if file.name not in documents)
    return replace(prompt, passages=tuple(map(quoted, prompt.passages)), attachments=others)


def _messages(prompt: Prompt) -> list[ai.ModelMessage]:
    """One leading system message, then turns that alternate, as the strictest providers demand."""
    messages: list[ai.ModelMessage] = []
    for role, passages in itertools.groupby(prompt.passages, lambda passage: passage.role):
        text = "\n\n".join(passage.text for passage in passages)
        if role == "assistant":
            messages.append(ai.ModelResponse([ai.TextPart(text)]))
        elif messages:
            messages.append(ai.ModelRequest([ai.UserPromptPart(text)]))
        else:
            files = [
                ai.BinaryContent(a.content, media_type=a.media_type) for a in prompt.attachments
            ]
            system = [ai.SystemPromptPart(prompt.system)] if prompt.system else []
            opening = ai.UserPromptPart([text, *files] if files else text)
            messages.append(ai.ModelRequest([*system, opening]))
    return messages + [message for round_ in prompt.rounds for message in calls.messages_of(round_)]


def _text_of(event: ai.ModelResponseStreamEvent) -> str:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            return text
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            return text
    return ""
