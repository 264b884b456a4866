"""Make the model calls of one piece of work, and record each with the hub.

A call is known by its purpose, which is unique within the work. A usable reply is recorded before
it is returned, and comes back in the brief if the work is delivered again, so it is never paid for
twice. Prompts are redacted here, and whatever a model was not shown is noted in `authorship`.
"""

import time
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from moothall.errors import ModelError, SetupError
from moothall.models.prompt import Prompt
from moothall.models.spec import Medium, ModelSpec
from moothall.parsing.json_reply import extract_json
from moothall.privacy.redactor import Redactor
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.values import json_text
from moothall.protocol.views.brief import Brief, Lease
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.spending import Allowance, Usage
from moothall.runtime.calls.accounts import CallAccount, WorkBudget
from moothall.runtime.resources import RunResources
from moothall.telemetry import traces

if TYPE_CHECKING:
    from moothall.models.model import Model
    from moothall.models.prompt import FittedPrompt
    from moothall.models.replies.reply import Reply

T = TypeVar("T")

_PROMPT_TRUNCATED = "perhaps a part of its prompt, by its server's count of tokens"
_NOTHING_DISCLOSED = Authorship()
_REFUSED_MEDIA: tuple[tuple[Medium, ...], ...] = (
    (),
    ("pdfs",),
    ("pictures",),
    ("pdfs", "pictures"),
)
"""Each combination of file kinds that a model's server may have refused."""


class ModelCaller:
    """Calls models for one piece of work, within its allowance and the hub's policy."""

    def __init__(
        self,
        hub: Link,
        lease: Lease,
        brief: Brief,
        resources: RunResources,
        redactor: Redactor | None,
    ) -> None:
        self.authorship = _NOTHING_DISCLOSED
        """What the work's move discloses, beyond what its recorded calls show."""
        self.missing_material: str | None = None
        """If a call went without required material: why the work may give no answer."""
        self.last_usage = brief.calls[-1].usage if brief.calls else Usage()
        """Of the work's latest call."""
        self.started = time.monotonic()
        """When the work was delivered."""
        self._hub = hub
        self._lease = lease
        self._brief = brief
        self._resources = resources
        self._redactor = redactor
        self._budget = WorkBudget(hub, lease, brief.allowance)
        self._recorded_replies = {call.purpose: call.reply for call in brief.calls if call.reply}

    @property
    def allowance(self) -> Allowance:
        """What the work may still spend."""
        return self._budget.allowance

    def has_reply(self, purpose: str) -> bool:
        """Return whether the call with this purpose would be replayed, and not sent."""
        logged = (_logged_purpose(purpose, without) for without in _REFUSED_MEDIA)
        return any(each in self._recorded_replies for each in logged)

    async def ask(
        self,
        spec: ModelSpec,
        prompt: Prompt,
        purpose: str,
        *,
        is_draft: bool = False,
        read: Callable[[str], object] | None = None,
    ) -> str:
        """Return the model's reply. `purpose` tells this call from the work's other calls.

        A draft is streamed as it is written, and left for the gate to judge. Any other reply to a
        prompt with a schema must fit that schema, or, if `read` is given, make it raise no
        ValueError. If the prompt offers tools, the reply is in the form that `tool_calls` reads.
        """
        model = await self._resources.open_model(spec)
        if objection := self._brief.permits.model_refusal(model.spec.name):
            raise SetupError(objection)
        await self._share_originals_with_asker(prompt.system)
        prompt = await self._redact(prompt)
        if recorded := await self._find_recorded_reply(model, prompt, purpose):
            return recorded

        account = self.open_account(purpose, model.spec.name)
        with self._budget.track(account):
            reply = await self._call_or_replay(model, prompt, account, is_draft)
            self.last_usage = reply.usage
            self._disclose_unseen(reply.fitted)
            if reply.prompt_may_be_cut:
                self.disclose(unseen=[_PROMPT_TRUNCATED])
            problem = reply.problem
            if not (problem or is_draft):
                problem = _find_parse_error(reply, prompt, read, spec.name)
            text = reply.whole or reply.text
            await self._share_originals_with_asker(reply.text)
            usable_text = None if problem else text
            await account.settle(reply.usage, usable_text, _logged_purpose(purpose, reply.without))
        if problem:
            raise problem
        return text

    async def ask_for_object(self, spec: ModelSpec, prompt: Prompt, purpose: str) -> dict[str, Any]:
        """Return the model's reply as the object that the prompt's schema describes."""
        assert prompt.schema is not None
        reply = await self.ask(spec, prompt, purpose)
        return cast(dict[str, Any], extract_json(reply, prompt.schema, lenient=True))

    def disclose(self, *, unseen: Iterable[str] = (), models: Iterable[str] = ()) -> None:
        """Add to `authorship`."""
        self.authorship += Authorship(models=tuple(models), unseen=tuple(unseen))

    async def record_call(self, purpose: str, model: str, usage: Usage) -> None:
        """Charge the work for a call that other code has already made."""
        await self.open_account(purpose, model).settle(usage, None)

    def open_account(self, purpose: str, model: str) -> CallAccount:
        """Return the account for a new call."""
        return CallAccount(self._budget, purpose, model)

    async def _find_recorded_reply(
        self, model: "Model", prompt: Prompt, purpose: str
    ) -> str | None:
        for without in _REFUSED_MEDIA:
            if reply := self._recorded_replies.get(_logged_purpose(purpose, without)):
                self._disclose_unseen(await model.fit(prompt, without))
                return reply
        return None

    async def _call_or_replay(
        self, model: "Model", prompt: Prompt, account: CallAccount, is_draft: bool
    ) -> "Reply":
        call = partial(self._call_model, model, prompt, account, is_draft)
        if replayer := self._resources.replayer:
            rejections = len(self._brief.rejections)
            return await replayer.reply(model, prompt, self._lease.room, rejections, call)
        return await call()

    async def _call_model(
        self, model: "Model", prompt: Prompt, account: CallAccount, is_draft: bool
    ) -> "Reply":
        attributes = {"request.model": model.name_at_provider, "provider.name": model.provider}
        with traces.operation_span("chat", model.name_at_provider, attributes) as span:
            reply = await model.complete(prompt, account, self._stream if is_draft else None)
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
            if reply.problem:
                traces.mark_failed(span, type(reply.problem).__name__)
            if traces.wants_content(span):
                shown = reply.fitted.prompt
                inputs = [("system", shown.system), *((p.role, p.text) for p in shown.all_passages)]
                outputs = [("assistant", await self._redact(reply.text))]
                span.set_attribute("gen_ai.input.messages", _to_span_messages(inputs))
                span.set_attribute("gen_ai.output.messages", _to_span_messages(outputs))
            return reply

    async def _stream(self, text: str) -> None:
        await self._hub.request(requests.Stream(lease=self._lease, text=text))

    async def _redact(self, value: T) -> T:
        return await self._redactor.redact(value) if self._redactor else value

    async def _share_originals_with_asker(self, text: str) -> None:
        """Have the hub redact this text's values, so that an asker elsewhere can restore them.

        A team's instructions and its models' own words are meant for whoever asks the team.
        """
        serves_another_asker = self._brief.part or len(self._brief.askers) > 1
        if self._redactor and serves_another_asker:
            await self._redactor.leave_to_hub(text)

    def _disclose_unseen(self, fitted: "FittedPrompt") -> None:
        self.missing_material = self.missing_material or fitted.shortfall
        self.disclose(unseen=fitted.unseen)


def _logged_purpose(purpose: str, without: Collection[Medium]) -> str:
    """Add the refused media, since whoever reuses the reply must disclose them too."""
    return f"{purpose} without {' or '.join(sorted(without))}" if without else purpose


def plain_purpose(logged: str) -> str:
    """Return a recorded call's purpose as it was given to `ask`."""
    return logged.partition(" without ")[0]


def _find_parse_error(
    reply: "Reply", prompt: Prompt, read: Callable[[str], object] | None, model: str
) -> ModelError | None:
    if not prompt.schema or reply.calls_tools:
        return None
    read = read or partial(extract_json, schema=prompt.schema, lenient=True)
    try:
        read(reply.text)
    except ValueError as error:
        return ModelError(f"The reply of {model} was unreadable: {error!s:.300}.")
    return None


def _to_span_messages(messages: Iterable[tuple[str, str]]) -> str:
    """Format (role, text) pairs as OpenTelemetry's conventions for generative AI require."""
    formatted = [
        {"role": role, "parts": [{"type": "text", "content": text}]} for role, text in messages
    ]
    return json_text(formatted)
