"""Call a model: fit the prompt to it, send the request, and retry or adapt until it is answered.

Every attempt that may be billed is charged to the caller's account, and a request that the server
refuses outright is not. No request is sent without the material that the prompt requires.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace

from pydantic_ai.models import Model as Backend
from pydantic_ai.usage import RequestUsage

from moothall.errors import ModelError, MoothallError, SetupError
from moothall.formats.text import replace_surrogates
from moothall.models import providers
from moothall.models.billing.account import Account
from moothall.models.billing.pricing import FREE, Pricing
from moothall.models.prompt import (
    FittedPrompt,
    Prompt,
    ToolRound,
    find_shortfall,
    fit_to_window,
    list_unseen,
    max_size_for,
)
from moothall.models.replies import tool_calls
from moothall.models.replies.reply import Reply, find_flaw, find_interruption, find_refusal
from moothall.models.requests import failures, media, retries
from moothall.models.requests.builder import Request, RequestBuilder
from moothall.models.requests.caps import USUAL_REPLY_TOKENS, reply_budget_for
from moothall.models.requests.fallbacks import Fallbacks, Feature
from moothall.models.requests.settings import warn_if_deprecated, warn_of_unsent_settings
from moothall.models.requests.streaming import OnText, StreamOutcome, send
from moothall.models.spec import Medium, ModelSpec
from moothall.protocol.work.spending import Usage
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


class Model:
    """A connected model, with what has been learnt of its server. `open_model` makes one."""

    def __init__(
        self,
        spec: ModelSpec,
        backend: Backend,
        weights_digest: str = "",
        *,
        local_calls_tools: bool = False,
    ) -> None:
        self.spec = spec
        self._local_calls_tools = local_calls_tools
        self.weights_digest = weights_digest
        """Tells the user's own file of weights from another of the same name."""
        self.is_scripted = backend.system in ("function", "test")
        self._backend = backend
        is_free = spec.is_local or self.is_scripted
        self._pricing = Pricing(backend, spec.price or (FREE if is_free else None))
        self._builder = RequestBuilder(spec, backend)
        max_retries = spec.settings.get("max_retries", retries.DEFAULT_RETRIES)
        self._max_retries = 0 if self.is_scripted else max_retries
        self._cooldown = retries.Cooldown()
        warn_of_unsent_settings(spec, backend)
        warn_if_deprecated(spec, backend)

    @property
    def is_priced(self) -> bool:
        return self._pricing.cost(RequestUsage(input_tokens=1)) is not None

    @property
    def name_at_provider(self) -> str:
        return self._backend.model_name.removeprefix("local:")

    @property
    def provider(self) -> str:
        return self._backend.system

    @property
    def window(self) -> int | None:
        """The context window in tokens, if it is known."""
        return self.spec.context or self._backend.context_window

    @property
    def capacity(self) -> int | None:
        """The size in bytes of the longest prompt that is sent uncut, if the window is known."""
        tokens = self._prompt_window
        return max_size_for(tokens) if tokens else None

    @property
    def _prompt_window(self) -> int | None:
        """The tokens of the window that are not kept for the reply."""
        if not self.window:
            return None
        for_reply = min(self._builder.caps.configured or USUAL_REPLY_TOKENS, self.window // 4)
        return self.window - for_reply

    @property
    def has_native_tools(self) -> bool:
        """Whether the provider passes tools to the model, so the prompt need not describe them."""
        if self.spec.tool_calls is not None:
            return self.spec.tool_calls
        if self.spec.is_local:
            return self._local_calls_tools
        if self.spec.is_small:
            return False
        return providers.profile_of(self._backend).get("supports_tools", True)

    def estimate(self, read: int, written: int) -> Usage:
        """Return the usage of a call that reads and writes so many tokens, none of them cached."""
        return self._pricing.estimate(read, written)

    async def fit(self, prompt: Prompt, without: Collection[Medium] = ()) -> FittedPrompt:
        """Return the prompt as this model is sent it, with what that leaves out.

        Files of the kinds in `without` are not attached, even if the model is thought to take them.
        """
        if "pdfs" in media.media_in(prompt):  # parsing one would hold up the event loop
            return await run_in_thread(self._fit, prompt, without)
        return self._fit(prompt, without)

    async def complete(self, prompt: Prompt, account: Account, on_text: OnText | None) -> Reply:
        """Return the model's reply, and pass its text to `on_text` as it is written.

        The caller must charge the reply's usage, in place of what the account last expected.
        """
        await self._cooldown.wait()
        without = self._builder.refused_media(prompt)
        fitted = await self.fit(prompt, without)
        cache = self._builder.plan_cache(fitted.prompt)
        fallbacks = Fallbacks()
        last_refused_with: dict[Feature, Request] = {}
        failure_count = 0
        while True:
            if fitted.shortfall and not prompt.may_hand_over:
                raise self._explain_shortfall(fitted.shortfall, fallbacks)
            await account.wait_for(self._pricing.estimate(fitted.prompt.tokens, USUAL_REPLY_TOKENS))
            budget = reply_budget_for(
                fitted.prompt, account.allowance, self._pricing, self.spec.name
            )
            request = self._builder.build(fitted.prompt, budget, cache, fallbacks.dropped)
            outcome = await send(self._backend, request, self._pricing, account, on_text)

            error = outcome.error
            if error is None:
                for feature in fallbacks.dropped:
                    self._builder.note_refusal(last_refused_with[feature], feature)
                return self._read_reply(request, outcome, fitted, without)

            if not outcome.has_output:
                if request.is_capped_by_budget and failures.needs_room_to_think(error):
                    await account.expect(Usage())
                    raise budget.no_room_to_think_error(self.spec.name)
                if not self.is_scripted and fallbacks.drop_one(error, request.features):
                    await account.expect(Usage())
                    last_refused_with |= dict.fromkeys(request.features, request)
                    dropped = {kind for kind in media.media_in(prompt) if kind in fallbacks.dropped}
                    without = self._builder.refused_media(prompt) | dropped
                    fitted = await self.fit(prompt, without)
                    continue

            failure_count += 1
            await self._charge_failure(request, outcome, account)
            is_worth_retrying = retries.is_transient(error) and not failures.is_filtered(error)
            if failure_count > self._max_retries or not is_worth_retrying:
                raise self._give_up(error, failure_count)
            await asyncio.sleep(retries.retry_delay(error, failure_count))

    def _fit(self, prompt: Prompt, without: Collection[Medium]) -> FittedPrompt:
        name = self.spec.name
        unattached = {*without, *self._builder.unsupported_media(prompt)}
        whole, shortfall = media.substitute_text(prompt, unattached, name)
        shown = self._fit_to_window(whole)
        shortfall = shortfall or find_shortfall(whole, shown, name)
        return FittedPrompt(shown, tuple(list_unseen(whole, shown)), shortfall)

    def _fit_to_window(self, prompt: Prompt) -> Prompt:
        # The local model is held to the schema as it writes, and reads slowly.
        if prompt.schema and not (self.spec.is_local and prompt.explains_schema):
            prompt = replace(prompt, system=f"{prompt.system}\n{prompt.schema_instruction}".strip())
        if tokens := self._prompt_window:
            return fit_to_window(prompt, tokens, self.spec.name)
        return prompt

    def _explain_shortfall(self, shortfall: str, fallbacks: Fallbacks) -> MoothallError:
        """Return the error for a required file. After a refusal that named none, it is a guess."""
        refusal = fallbacks.last_refusal
        if refusal is None:
            return SetupError(shortfall)
        if fallbacks.is_guessing:
            problem = failures.explain_error(refusal, self.spec, self._backend)
            return SetupError(f"{problem} It may also be that it takes no attached files.")
        return SetupError(f"{shortfall} Its server said: {failures.server_message(refusal)}")

    async def _charge_failure(
        self, request: Request, outcome: StreamOutcome, account: Account
    ) -> None:
        assert outcome.error is not None
        if outcome.response is not None:
            usage = self._pricing.usage(request.prompt, outcome.response, broke_off=True)
            await account.expect(usage.as_estimate())
            await account.cut_off()
        elif retries.may_be_billed(outcome.error):
            await account.cut_off()
        else:
            await account.expect(Usage())

    def _give_up(self, error: Exception, failure_count: int) -> MoothallError:
        """Return the error to raise. If the hub may offer the work again, delay the next call."""
        problem = failures.explain_error(error, self.spec, self._backend)
        if isinstance(problem, ModelError) and not self.is_scripted:
            self._cooldown.extend(retries.retry_delay(error, failure_count + 1))
        return problem

    def _read_reply(
        self,
        request: Request,
        outcome: StreamOutcome,
        fitted: FittedPrompt,
        without: frozenset[Medium],
    ) -> Reply:
        name = self.spec.name
        prompt = request.prompt
        response = outcome.response
        assert response is not None
        if prompt.tools:
            response = tool_calls.split_merged_calls(response, [tool.name for tool in prompt.tools])
        text = tool_calls.answer_text(response, prompt.request_text)
        text = replace_surrogates(text)

        external_fault: MoothallError | None = find_refusal(response, name)
        broke_off = outcome.overran or outcome.ran_away
        if outcome.overran or (request.is_capped_by_budget and response.finish_reason == "length"):
            external_fault = request.budget.spent_error(name)
        elif external_fault is None and not outcome.ran_away:
            external_fault = find_interruption(response, name)
            if external_fault:
                broke_off = True
                self._cooldown.extend(retries.backoff(2))
        problem = external_fault or find_flaw(response, text, name, ran_away=outcome.ran_away)

        usage = self._pricing.usage(prompt, response, broke_off=broke_off)
        return Reply(
            text,
            usage,
            fitted,
            problem,
            whole=tool_calls.dump_reply(response, text) if prompt.tools and not problem else None,
            calls_tools=bool(response.tool_calls),
            is_external_fault=external_fault is not None,
            prompt_may_be_cut=self._warn_if_prompt_was_cut(prompt, usage),
            without=without,
        )

    def _warn_if_prompt_was_cut(self, prompt: Prompt, usage: Usage) -> bool:
        """Return whether the server counted under half of the prompt's estimated tokens."""
        # A stored reply holds much that is never sent, and so does not count.
        rounds = (
            each._replace(reply="") if isinstance(each, ToolRound) else each
            for each in prompt.rounds
        )
        tokens = replace(prompt, tools=(), rounds=tuple(rounds)).tokens
        if self.is_scripted or tokens <= max(1000, 2 * usage.input_tokens):
            return False
        log.warning(
            "%s read %d tokens of a prompt of about %d, so its server may have cut the prompt. "
            "Set the model's `context` to the server's window.",
            self.spec.name,
            usage.input_tokens,
            tokens,
        )
        return True


@asynccontextmanager
async def open_model(spec: ModelSpec) -> AsyncIterator[Model]:
    """Connect to the model. For a local one, first start its server, unless that is running."""
    if not spec.is_local:
        async with providers.connect(spec) as backend:
            yield Model(spec, backend)
        return

    from moothall.models.local.process import ensure_server
    from moothall.models.local.weights import sample_digest

    server = await ensure_server(spec)
    weights_digest = sample_digest(server.path) if spec.name.endswith(".gguf") else ""
    settings = {"max_tokens": server.context // 4, **spec.settings}
    spec = spec.model_copy(
        update={"name": f"local:{server.name}", "context": server.context, "settings": settings}
    )
    # The model's own spec keeps no address, since that is what marks it as local.
    served = spec.model_copy(update={"base_url": server.url})
    async with providers.connect(served, server.key) as backend:
        yield Model(spec, backend, weights_digest, local_calls_tools=server.calls_tools)
