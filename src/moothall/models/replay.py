"""Give a model's recorded reply to a call that it has had before."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Protocol

from pydantic_core import to_jsonable_python

from moothall.errors import ModelError
from moothall.models.prompt import Prompt
from moothall.protocol.spending import Usage
from moothall.protocol.values import Value, digest_of

if TYPE_CHECKING:
    from moothall.models.model import Model, Reply


class Shelf(Protocol):
    def find(self, key: str) -> str | None: ...

    def keep(self, key: str, reply: str) -> None: ...


class _Recorded(Value):
    text: str
    usage: Usage
    problem: str | None
    whole: str | None
    calls_tools: bool


class Replayer:
    """For one run of one goal. Runs with another `sample` have replies of their own."""

    def __init__(self, shelf: Shelf, sample: str) -> None:
        self._shelf, self._sample = shelf, sample
        self._times: Counter[str] = Counter()

    async def reply(
        self,
        model: "Model",
        prompt: Prompt,
        rejections: int,
        call: Callable[[], Awaitable["Reply"]],
    ) -> "Reply":
        from moothall.models.model import Reply

        if model.is_scripted:  # its name says nothing of its script
            return await call()
        key = self._key(model, prompt, rejections)
        if found := self._shelf.find(key):
            old = _Recorded.model_validate_json(found)
            usage = old.usage.model_copy(update={"replayed": old.usage.cost})
            problem = ModelError(old.problem) if old.problem else None
            return Reply(old.text, usage, problem, old.whole, old.calls_tools)
        reply = await call()
        if not reply.by_accident:
            new = _Recorded(
                text=reply.text,
                usage=reply.usage,
                problem=str(reply.problem) if reply.problem else None,
                whole=reply.whole,
                calls_tools=reply.calls_tools,
            )
            self._shelf.keep(key, new.model_dump_json())
        return reply

    def _key(self, model: "Model", prompt: Prompt, rejections: int) -> str:
        """Whoever asks the same again wants another reply, so each asking is counted.

        The count starts anew when a room is resumed, and the rejections then tell drafts apart.
        """
        who = model.spec.model_dump(include={"name", "base_url", "context", "settings"})
        asked = to_jsonable_python([who, prompt], fallback=repr)
        self._times[digest := digest_of([asked, self._sample, rejections])] += 1
        return f"{digest}-{self._times[digest]}"
