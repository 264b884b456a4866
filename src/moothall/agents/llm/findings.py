"""What a small model has found by searching in steps, and how it answers from that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, cast

from moothall.models.json_schemas import object_schema
from moothall.models.prompt import Passage, Prompt
from moothall.parsing.json_reply import extract_json
from moothall.protocol.values import JsonObject
from moothall.protocol.work.tool_uses import Source

_WORK_IT_OUT = (
    "Do not answer yet. First note each fact that this depends on, in a few words. Then think it "
    "through, step by step, and say last what follows."
)
_ANSWER_ALONE = "Give as `answer` only what this asks for, without the steps. Reply in JSON."
_ANSWER = object_schema(answer={"type": "string", "minLength": 1})


class AskModel(Protocol):
    async def __call__(self, prompt: Prompt, purpose: str, *, is_draft: bool = False) -> str: ...


class Findings(NamedTuple):
    """The question that the model searched for last, and the passages that it is to read."""

    last_question: str
    passages: Sequence[Source]

    @property
    def as_passages(self) -> tuple[Passage, ...]:
        return tuple(Passage(f"[{source.name}] {source.text}") for source in self.passages)

    async def answer(
        self, ask: AskModel, prompt: Prompt, request: str, schema: JsonObject | None
    ) -> str:
        """Have the model reason in words, and then give the answer alone, with its sources.

        Left to cite for itself, it copies a passage in place of the answer.
        """
        prompt = replace(prompt.with_question(_WORK_IT_OUT), form="note")
        reasoning = await ask(prompt, "draft reasoning")
        prompt = replace(prompt, passages=(*prompt.passages, Passage(reasoning, "assistant")))
        if schema:
            return await ask(prompt.with_question(request, schema), "draft", is_draft=True)
        prompt = prompt.with_question(f"{request}\n{_ANSWER_ALONE}", _ANSWER)
        reply = await ask(prompt, "draft", is_draft=True)
        answer = cast(dict[str, str], extract_json(reply, _ANSWER, lenient=True))["answer"]
        names = dict.fromkeys(source.name for source in self.passages)
        return f"{answer.strip()} [{'; '.join(names)}]"
