"""Give a model's recorded reply to a call that it has had before."""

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

_ADDRESS = re.compile(rb"(?<= at )0x[0-9a-f]+")
"""As in a failed test's report of an object. It differs from run to run."""


class ReplyStore(Protocol):
    def find(self, key: str, room: str) -> str | None: ...

    def save(self, key: str, reply: str, room: str) -> None: ...


class _Recorded(Value):
    text: str
    usage: Usage
    problem: str | None
    whole: str | None
    calls_tools: bool
    without: frozenset[Medium] = frozenset()

    @classmethod
    def of(cls, reply: Reply) -> Self:
        kept = {name: getattr(reply, name) for name in cls.model_fields}
        return cls(**kept | {"problem": str(reply.problem) if reply.problem else None})

    def reply(self, usage: Usage) -> Reply:
        problem = ModelError(self.problem) if self.problem else None
        return Reply(self.text, usage, problem, self.whole, self.calls_tools, without=self.without)


class Replayer:
    """For one run of one goal. Runs with another `sample` have replies of their own."""

    def __init__(self, shelf: ReplyStore, sample: str, scored: str | None = None) -> None:
        """If its calls score a room's answer, they count as that room's and are erased with it."""
        self._shelf, self._sample, self._scored = shelf, sample, scored
        self._times: Counter[str] = Counter()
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
        if model.is_scripted:  # its name says nothing of its script
            return await call()
        self.had_outage = self.was_withheld = False
        key = self._key(model, prompt, rejections)
        room = self._scored or room
        if old := self._find(key, prompt, room):
            return old.reply(old.usage.model_copy(update={"replayed": old.usage.cost}))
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
        elif rival := self._find(key, prompt, room):  # another room asked it; replays give that
            return rival.reply(reply.usage)
        else:
            self._shelf.save(key, _Recorded.of(reply).model_dump_json(), room)
        return reply

    def _find(self, key: str, prompt: Prompt, room: str) -> _Recorded | None:
        found = self._shelf.find(key, room)
        if not found:
            return None
        recorded = _Recorded.model_validate_json(found)
        # It may have been recorded before its marks of reasoning were known.
        holds_reasoning = strip_reasoning(recorded.text, prompt.request_text) != recorded.text
        return None if holds_reasoning else recorded

    def _key(self, model: Model, prompt: Prompt, rejections: int) -> str:
        """Whoever asks the same again wants another reply, so each asking is counted.

        The count starts anew when a room is resumed, and the rejections then tell drafts apart.
        """
        who = model.spec.model_dump(include={"name", "base_url", "context", "settings"})
        if model.spec.takes is not None:
            who["takes"] = model.spec.takes
        if model.weights_digest:
            who["weights"] = model.weights_digest
        # Empty fields are left out, so that one which a later release adds changes no key.
        filled = {f.name: value for f in fields(prompt) if (value := getattr(prompt, f.name))}
        asked = to_jsonable_python([who, filled], fallback=repr)
        digest = sha256(_ADDRESS.sub(b"", canonical_json([asked, self._sample, rejections])))
        self._times[digest] += 1
        return f"{digest}-{self._times[digest]}"
