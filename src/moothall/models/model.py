"""One call to one model, with as many tries as it takes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace

from pydantic_ai.models import Model as Backend
from pydantic_ai.usage import RequestUsage

from moothall.errors import ModelError, MoothallError, SetupError
from moothall.models import providers
from moothall.models.billing import account as tries
from moothall.models.billing.pricing import FREE, Pricing
from moothall.models.prompt import FittedPrompt, Prompt, find_shortfall, fit_to_window, list_unseen
from moothall.models.replies import reply, tool_calls
from moothall.models.replies.reply import Reply
from moothall.models.requests import media
from moothall.models.requests.builder import Request, RequestBuilder
from moothall.models.requests.caps import USUAL_REPLY_TOKENS, reply_budget_for
from moothall.models.requests.fallbacks import Fallbacks, Feature
from moothall.models.requests.streaming import OnText, StreamOutcome, send
from moothall.models.spec import Medium, ModelSpec
from moothall.protocol.work.spending import Usage
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


class Model:
    def __init__(self, spec: ModelSpec, backend: Backend, weights: str = "") -> None:
        self.spec = spec
        self._backend = backend
        self.weights_digest = weights
        """Tells the user's own file of weights from another of the same name."""
        self.is_scripted = backend.system in ("function", "test")
        is_free = spec.is_local or self.is_scripted
        self._tariff = Pricing(backend, spec.price or (FREE if is_free else None))
        self._requests = RequestBuilder(spec, backend)
        self._retries = (
            0 if self.is_scripted else spec.settings.get("max_retries", tries.DEFAULT_RETRIES)
        )
        self._rest = tries.Cooldown()

    @property
    def is_priced(self) -> bool:
        return self._tariff.cost(RequestUsage(input_tokens=1)) is not None

    @property
    def name_at_provider(self) -> str:
        """What its provider calls it."""
        return self._backend.model_name.removeprefix("local:")

    @property
    def provider(self) -> str:
        return self._backend.system

    @property
    def window(self) -> int | None:
        return self.spec.context or self._backend.context_window

    @property
    def has_native_tools(self) -> bool:
        """Whether it takes tools from its provider, and need not be shown them in the prompt."""
        if self.spec.tool_calls is not None:
            return self.spec.tool_calls
        return not self.spec.is_small and providers.profile_of(self._backend).get(
            "supports_tools", True
        )

    def fit(self, prompt: Prompt, without: Collection[Medium] = ()) -> FittedPrompt:
        """The prompt as this model is to be sent it, with what that leaves out.

        Files of the kinds in `without` are not attached, even if the model is thought to take them.
        """
        name = self.spec.name
        whole, unshown = media.substitute_text(
            prompt, {*without, *self._requests.unsupported_media(prompt)}, name
        )
        shown = self._within_window(whole)
        lacking = unshown or find_shortfall(whole, shown, name)
        return FittedPrompt(shown, tuple(list_unseen(whole, shown)), lacking)

    async def fit_async(self, prompt: Prompt, without: Collection[Medium] = ()) -> FittedPrompt:
        """Like `fit`, but in a thread if a PDF may have to be parsed."""
        if "pdfs" in media.media_in(prompt):
            return await run_in_thread(self.fit, prompt, without)
        return self.fit(prompt, without)

    async def complete(
        self, prompt: Prompt, account: tries.Account, on_text: OnText | None
    ) -> Reply:
        """The caller is to charge the reply's usage, in place of what the account last expected."""
        concessions = Fallbacks()
        refused: dict[Feature, Request] = {}
        cache = self._requests.plan_cache((await self.fit_async(prompt)).prompt)
        failures = 0
        await self._rest.wait()
        while True:
            conceded = {kind for kind in media.media_in(prompt) if kind in concessions.dropped}
            without = self._requests.refused_media(prompt) | conceded
            fitted = await self.fit_async(prompt, without)
            if fitted.shortfall and not prompt.may_hand_over:
                raise self._cannot_show(fitted.shortfall, concessions)
            shown = fitted.prompt
            await account.wait_for(self._tariff.estimate(shown.tokens, USUAL_REPLY_TOKENS))
            ration = reply_budget_for(shown, account.allowance, self._tariff, self.spec.name)
            request = self._requests.build(shown, ration, cache, concessions.dropped)
            streamed = await send(self._backend, request, self._tariff, account, on_text)
            response, error, _ = streamed

            if error is None:
                for feature in concessions.dropped:
                    self._requests.note_refusal(refused[feature], feature)
                return replace(self._reply(request, streamed), without=without)
            if response is None or not response.parts:
                if request.is_capped_by_budget and providers.needs_room_to_think(error):
                    await account.expect(Usage())
                    raise ration.no_room_to_think_error(self.spec.name)
                if not self.is_scripted and concessions.drop_one(error, request.features):
                    await account.expect(Usage())
                    refused |= dict.fromkeys(request.features, request)
                    continue

            failures += 1
            await self._charge_failure(request, streamed, account)
            if (
                failures > self._retries
                or providers.is_filtered(error)
                or not tries.is_transient(error)
            ):
                raise self._given_up(error, failures)
            await asyncio.sleep(tries.retry_delay(error, failures))

    def _cannot_show(self, shortfall: str, concessions: Fallbacks) -> MoothallError:
        """Return the error for a required file. It is blamed only if the server blamed it."""
        refusal = concessions.last_refusal
        if refusal is None:
            return SetupError(shortfall)
        if concessions.is_guessing:
            problem = providers.explain_error(refusal, self.spec, self._backend)
            return SetupError(f"{problem} It may also be that it takes no attached files.")
        return SetupError(f"{shortfall} Its server said: {providers.server_message(refusal)}")

    async def _charge_failure(
        self, request: Request, streamed: StreamOutcome, account: tries.Account
    ) -> None:
        assert streamed.error is not None
        if streamed.response is not None:
            usage = self._tariff.usage(request.prompt, streamed.response, broke_off=True)
            await account.expect(usage.as_estimate())
            await account.cut_off()
        elif tries.may_be_billed(streamed.error):
            await account.cut_off()
        else:
            await account.expect(Usage())

    def _given_up(self, error: Exception, failures: int) -> MoothallError:
        problem = providers.explain_error(error, self.spec, self._backend)
        if isinstance(problem, ModelError) and not self.is_scripted:
            self._rest.extend(tries.retry_delay(error, failures + 1))
        return problem

    def _reply(self, request: Request, streamed: StreamOutcome) -> Reply:
        name, prompt, response = self.spec.name, request.prompt, streamed.response
        assert response is not None
        if prompt.tools:
            response = tool_calls.split_merged_calls(response, [tool.name for tool in prompt.tools])
        text = (
            tool_calls.answer_text(response, prompt.request_text).encode(errors="replace").decode()
        )

        accident: MoothallError | None = reply.find_refusal(response, name)
        broke_off = streamed.overran
        if streamed.overran or (request.is_capped_by_budget and response.finish_reason == "length"):
            accident = request.budget.spent_error(name)
        elif accident is None and (accident := reply.find_interruption(response, name)):
            broke_off = True
            self._rest.extend(tries.backoff(2))
        problem = accident or reply.find_flaw(response, text, name)

        usage = self._tariff.usage(prompt, response, broke_off=broke_off)
        return Reply(
            text,
            usage,
            problem,
            whole=tool_calls.dump_reply(response, text) if prompt.tools and not problem else None,
            calls_tools=bool(response.tool_calls),
            is_external_fault=accident is not None,
            prompt_may_be_cut=self._read_little(prompt, usage),
        )

    def _within_window(self, prompt: Prompt) -> Prompt:
        if prompt.schema:
            prompt = replace(prompt, system=f"{prompt.system}\n{prompt.schema_instruction}".strip())
        if window := self.window:
            kept = min(self._requests.caps.configured or USUAL_REPLY_TOKENS, window // 4)
            return fit_to_window(prompt, window - kept, self.spec.name)
        return prompt

    def _read_little(self, prompt: Prompt, usage: Usage) -> bool:
        if self.is_scripted or prompt.tools or prompt.tokens <= max(1000, 2 * usage.input_tokens):
            return False
        log.warning(
            "%s read %d tokens of a prompt of about %d, so its server may have cut the prompt. "
            "Set the model's `context` to the server's window.",
            *(self.spec.name, usage.input_tokens, prompt.tokens),
        )
        return True


@asynccontextmanager
async def open_model(spec: ModelSpec) -> AsyncIterator[Model]:
    reached, key = spec, None
    weights = ""
    if spec.is_local:
        from moothall.models.local.process import ensure_server
        from moothall.models.local.weights import sample_digest

        server = await ensure_server(spec)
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
