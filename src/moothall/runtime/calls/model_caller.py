"""Model calls for one piece of work: each is recorded, and a recorded one is never made again."""

import json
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
from moothall.protocol.views.brief import Brief, Lease
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.spending import Allowance, Usage
from moothall.runtime.calls.accounts import CallAccount, WorkBudget
from moothall.runtime.resources import RunResources
from moothall.telemetry import traces

if TYPE_CHECKING:
    from moothall.models.model import Model
    from moothall.models.replies.reply import Reply


T = TypeVar("T")

_READ_LITTLE = "perhaps a part of its prompt, by its server's count of tokens"
_NOTHING = Authorship()
_REFUSALS: tuple[tuple[Medium, ...], ...] = ((), ("pdfs",), ("pictures",), ("pdfs", "pictures"))
"""The kinds of file that a server may have refused."""


class ModelCaller:
    def __init__(
        self, hub: Link, lease: Lease, brief: Brief, kit: RunResources, redactor: Redactor | None
    ) -> None:
        self.resources, self._redactor, self._permits = kit, redactor, brief.permits
        self._purse = WorkBudget(hub, lease, brief.allowance)
        self._is_served = bool(brief.part) or len(brief.askers) > 1
        self.authorship = _NOTHING
        self.missing_material: str | None = None
        """Why no answer may come from this work's calls, if one went without required material."""
        self._hub, self._lease, self._rejections = hub, lease, len(brief.rejections)
        self._replies = {call.purpose: call.reply for call in brief.calls if call.reply}

    @property
    def allowance(self) -> Allowance:
        return self._purse.allowance

    async def ask(
        self,
        spec: ModelSpec,
        prompt: Prompt,
        purpose: str,
        *,
        is_draft: bool = False,
        read: Callable[[str], object] | None = None,
    ) -> str:
        """The model's reply. `purpose` tells this call from the work's other calls.

        A draft is shown as it is written, and left for the gate to judge. Any other reply holds
        JSON that fits the prompt's schema, or is one for which `read` raises no ValueError.
        If tools are offered, `calls.read` takes the reply.
        """
        model = await self.resources.open_model(spec)
        if why := self._permits.model_refusal(model.spec.name):
            raise SetupError(why)
        await self._let_the_asker_have(prompt.system)
        prompt = await self._redacted(prompt)
        for without in _REFUSALS:
            if recorded := self._replies.get(_recorded_as(purpose, without)):
                self._note_unseen(model, prompt, without)
                return recorded
        with self._purse.running(tab := self.open_account(purpose, model.spec.name)):
            call = partial(self._traced, model, prompt, tab, is_draft)
            if replayer := self.resources.replayer:
                call = partial(
                    replayer.reply, model, prompt, self._lease.room, self._rejections, call
                )
            reply = await call()
            self._note_unseen(model, prompt, reply.without)
            if reply.prompt_may_be_cut:
                self.disclose(unseen=[_READ_LITTLE])
            problem = reply.problem
            if not (problem or is_draft):
                problem = _unreadable(reply, prompt, read, spec.name)
            said = reply.whole or reply.text
            await self._let_the_asker_have(reply.text)
            kept = None if problem else said
            await tab.settle(reply.usage, kept, _recorded_as(purpose, reply.without))
        if problem:
            raise problem
        return said

    async def ask_for_object(self, spec: ModelSpec, prompt: Prompt, purpose: str) -> dict[str, Any]:
        """The model's reply, as the object that the prompt's schema describes."""
        assert prompt.schema is not None
        reply = await self.ask(spec, prompt, purpose)
        return cast(dict[str, Any], extract_json(reply, prompt.schema, lenient=True))

    def disclose(self, *, unseen: Iterable[str] = (), models: Iterable[str] = ()) -> None:
        """Tell the hub, along with this work's move, what its recorded calls do not show."""
        self.authorship += Authorship(models=tuple(models), unseen=tuple(unseen))

    async def record_call(
        self, purpose: str, model: str, usage: Usage, reply: str | None = None
    ) -> None:
        """Count a call that has been made already."""
        await self.open_account(purpose, model).settle(usage, reply)

    def open_account(self, purpose: str, model: str) -> CallAccount:
        return CallAccount(self._purse, purpose, model)

    async def _redacted(self, value: T) -> T:
        return await self._redactor.redact(value) if self._redactor else value

    async def _let_the_asker_have(self, text: str) -> None:
        """A team's instructions and its models' own words are meant for whoever asks it."""
        if self._redactor and self._is_served:
            await self._redactor.leave_to_hub(text)

    def _note_unseen(self, model: "Model", prompt: Prompt, without: Collection[Medium]) -> None:
        fitted = model.fit(prompt, without)
        self.missing_material = self.missing_material or fitted.shortfall
        self.disclose(unseen=fitted.unseen)

    async def _traced(
        self, model: "Model", prompt: Prompt, tab: CallAccount, is_draft: bool
    ) -> "Reply":
        about = {"request.model": model.name_at_provider, "provider.name": model.provider}
        with traces.operation_span("chat", about["request.model"], about) as span:
            reply = await model.complete(prompt, tab, self._stream if is_draft else None)
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input_tokens)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output_tokens)
            if reply.problem:
                traces.mark_failed(span, type(reply.problem).__name__)
            if traces.wants_content(span):
                shown = model.fit(prompt, reply.without).prompt
                said = [("system", shown.system), *((p.role, p.text) for p in shown.passages)]
                span.set_attribute("gen_ai.input.messages", _messages(said))
                written = await self._redacted(reply.text)
                span.set_attribute("gen_ai.output.messages", _messages([("assistant", written)]))
            return reply

    async def _stream(self, text: str) -> None:
        await self._hub.request(requests.Stream(lease=self._lease, text=text))


def _recorded_as(purpose: str, without: Collection[Medium]) -> str:
    """Whoever takes the work next must know what the reply's author was not shown."""
    return f"{purpose} without {' or '.join(sorted(without))}" if without else purpose


def _unreadable(
    reply: "Reply", prompt: Prompt, read: Callable[[str], object] | None, model: str
) -> ModelError | None:
    if prompt.schema and not reply.calls_tools:
        try:
            (read or partial(extract_json, schema=prompt.schema, lenient=True))(reply.text)
        except ValueError as error:
            return ModelError(f"The reply of {model} was unreadable: {error!s:.300}.")
    return None


def _messages(said: list[tuple[str, str]]) -> str:
    parts = ({"role": role, "parts": [{"type": "text", "content": text}]} for role, text in said)
    return json.dumps(list(parts), ensure_ascii=False)
