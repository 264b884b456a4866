"""A model in its role, at one piece of work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from moothall.agents import acting, prompts
from moothall.checks.execution import SOLUTION
from moothall.client import passages
from moothall.client.work import Work
from moothall.models.prompt import Form, Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.protocol.content import Artifact, Completion
from moothall.protocol.moves import Conclude
from moothall.protocol.values import JsonObject
from moothall.protocol.verdicts import OPINION_SCHEMA, VERDICT, Verdict
from moothall.reading.code import is_code, main_code, named_files
from moothall.reading.replies import extract_json
from moothall.tools.tool import Tool
from moothall.tools.toolbox import Toolbox

_MOST_TOOLS = {False: 12, True: 5}
"""How many a model sees at first, by whether it is small."""


@dataclass(frozen=True)
class Voice:
    work: Work
    model: ModelSpec
    role: str
    writes: Form
    saves: str | None
    toolbox: Toolbox | None = None
    uses: Sequence[Passage] | None = None
    """What its tools have given, if it has no tool calls of its own and so used them beforehand."""

    async def equipped(self, tools: Sequence[Tool]) -> "Voice":
        meter, most = self.work.meter, _MOST_TOOLS[self.model.is_small]
        model = await meter.kit.model(self.model)
        # In characters, of which there are three or four to a token.
        toolbox = await Toolbox.open(
            self.work, tools, most, most_shown=(model.window or 10**6) // 2
        )
        voice = replace(self, toolbox=toolbox)
        if model.calls_tools:
            return voice
        uses = await acting.use_by_schema(meter, self.model, self._context, toolbox)
        return replace(voice, uses=uses)

    async def decide(self, purpose: str, question: str, shape: JsonObject) -> dict[str, Any]:
        reply = await self._reply(self._context.asking(question, shape), purpose)
        return cast(dict[str, Any], extract_json(reply, shape, lenient=True))

    async def judge(self) -> Verdict:
        reply = await self._reply(self._context, "verdict")
        return VERDICT.validate_python(extract_json(reply, OPINION_SCHEMA, lenient=True))

    async def speak(self, purpose: str, request: str) -> str:
        return await self._reply(replace(self._context.asking(request), form="sentences"), purpose)

    async def draft(self) -> str:
        return await self._reply(self._drafting, "draft", is_draft=True)

    def completion(self, reply: str) -> Completion:
        files = named_files(reply)
        if self.writes == "python":
            if code := main_code(reply).strip():
                files.setdefault(SOLUTION, f"{code}\n")
            if set(files) == {SOLUTION}:
                reply = files[SOLUTION].strip()
        if self.saves and reply:
            files.setdefault(self.saves, f"{reply}\n")
        earlier = self._handed_on if self.writes == "files" and files else ()
        made = self.toolbox.files.values() if self.toolbox else ()
        kept = {f.name: f for f in (*earlier, *made) if f.name not in files}.values()
        return Completion(reply, artifacts=(*kept, *map(Artifact.of, files, files.values())))

    def conclusion(self, reply: str) -> Conclude:
        """With the files that others have made, unless the reply brings code to replace them."""
        own = self.completion(reply)
        kept = () if is_code(reply) and not own.artifacts else self._handed_on
        files = {file.name: file for file in (*kept, *own.artifacts)}
        return Conclude(own.text, artifacts=tuple(files.values()))

    async def _reply(self, prompt: Prompt, purpose: str, *, is_draft: bool = False) -> str:
        meter, model = self.work.meter, self.model
        if self.toolbox and self.uses is None:
            reply = acting.converse(meter, model, prompt, self.toolbox, purpose, is_draft=is_draft)
        else:
            reply = meter.ask(model, prompt, purpose, is_draft=is_draft, lenient=True)
        return (await reply).strip()

    @property
    def _context(self) -> Prompt:
        if self.work.kind == "task" and not self.work.draft:
            return self._drafting
        prompt = (passages.review if self.work.draft else prompts.turn)(self.work, self.role)
        return replace(prompt, passages=(*prompt.passages, *(self.uses or ())))

    @property
    def _handed_on(self) -> Sequence[Artifact]:
        """The work's files, without the asker's."""
        return self.work.artifacts[sum(bool(given.artifact) for given in self.work.brief.inputs) :]

    @property
    def _drafting(self) -> Prompt:
        return prompts.draft(self.work, self.role, self.uses or (), form=self.writes)
