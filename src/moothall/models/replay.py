"""Record models' replies, and replay one when the same call is made again."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import fields
from typing import Protocol, Self

from pydantic_core import to_jsonable_python

from moothall.errors import ModelError
from moothall.models.model import Model
from moothall.models.prompt import Prompt
from moothall.models.providers import ReplyWithheld
from moothall.models.replies.reasoning import strip_reasoning
from moothall.models.replies.reply import Reply
from moothall.models.spec import Medium
from moothall.protocol.values import Value, canonical_json, sha256
from moothall.protocol.work.spending import Usage

_MEMORY_ADDRESS = re.compile(rb"(?<= at )0x[0-9a-f]+")
"""As in a failed test's report of an object. It differs from run to run."""


class ReplyStore(Protocol):
    """Where recorded replies are stored, by the key of their call."""

    def find(self, key: str, room: str) -> str | None: ...

    def save(self, key: str, reply: str, room: str) -> None: ...


class _RecordedReply(Value):
    """A reply as it is stored. Never rename a field."""

    text: str
    usage: Usage
    problem: str | None
    whole: str | None
    calls_tools: bool
    without: frozenset[Medium] = frozenset()

    @classmethod
    def from_reply(cls, reply: Reply) -> Self:
        return cls(
            text=reply.text,
            usage=reply.usage,
            problem=str(reply.problem) if reply.problem else None,
            whole=reply.whole,
            calls_tools=reply.calls_tools,
            without=reply.without,
        )

    async def to_reply(self, model: Model, prompt: Prompt, usage: Usage) -> Reply:
        return Reply(
            self.text,
            usage,
            await model.fit(prompt, self.without),
            problem=ModelError(self.problem) if self.problem else None,
            whole=self.whole,
            calls_tools=self.calls_tools,
            without=self.without,
        )


class Replayer:
    """Replays the calls of one run of one goal. Each `sample` has replies of its own."""

    def __init__(self, store: ReplyStore, sample: str, scored: str | None = None) -> None:
        """`scored` is the room whose answer the calls score, if any. They are erased with it."""
        self._store = store
        self._sample = sample
        self._scored = scored
        self._call_counts: Counter[str] = Counter()
        self.had_outage = False
        """The latest call was lost to the provider or the network."""
        self.was_withheld = False
        """The model or its provider would not answer the latest call."""

    async def reply(
        self,
        model: Model,
        prompt: Prompt,
        room: str,
        rejections: int,
        call: Callable[[], Awaitable[Reply]],
    ) -> Reply:
        """Return the recorded reply, or else make the `call` and record its reply.

        A reply that failed through the provider, the network or the budget is not recorded.
        """
        if model.is_scripted:  # its name says nothing of its script
            return await call()
        self.had_outage = self.was_withheld = False
        key = self._next_key(model, prompt, rejections)
        room = self._scored or room
        if recorded := self._find(key, prompt, room):
            usage = recorded.usage.model_copy(update={"replayed": recorded.usage.cost})
            return await recorded.to_reply(model, prompt, usage)
        try:
            reply = await call()
        except ModelError:
            self.had_outage = True
            raise
        except ReplyWithheld:
            self.was_withheld = True
            raise
        if reply.is_external_fault:
            self.was_withheld = isinstance(reply.problem, ReplyWithheld)
            self.had_outage = isinstance(reply.problem, ModelError)
        elif recorded := self._find(key, prompt, room):
            # Another room made the same call meanwhile, and its reply is the one that replays give.
            return await recorded.to_reply(model, prompt, reply.usage)
        else:
            self._store.save(key, _RecordedReply.from_reply(reply).model_dump_json(), room)
        return reply

    def _find(self, key: str, prompt: Prompt, room: str) -> _RecordedReply | None:
        found = self._store.find(key, room)
        if not found:
            return None
        recorded = _RecordedReply.model_validate_json(found)
        # It may have been recorded before its marks of reasoning were known.
        holds_reasoning = strip_reasoning(recorded.text, prompt.request_text) != recorded.text
        return None if holds_reasoning else recorded

    def _next_key(self, model: Model, prompt: Prompt, rejections: int) -> str:
        """Return the key of this call. A repeated call wants another reply, so repeats are counted.

        The count starts anew when a room is resumed, and the rejections then tell drafts apart.
        """
        identity = model.spec.model_dump(include={"name", "base_url", "context", "settings"})
        if model.spec.takes is not None:
            identity["takes"] = model.spec.takes
        if model.weights_digest:
            identity["weights"] = model.weights_digest
        # Empty fields are left out, so that one which a later release adds changes no key.
        values = {field.name: getattr(prompt, field.name) for field in fields(prompt)}
        filled = {name: value for name, value in values.items() if value}
        asked = to_jsonable_python([identity, filled], fallback=repr)
        digest = sha256(_MEMORY_ADDRESS.sub(b"", canonical_json([asked, self._sample, rejections])))
        self._call_counts[digest] += 1
        return f"{digest}-{self._call_counts[digest]}"
