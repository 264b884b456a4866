"""A model in its role, at one piece of work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from moothall.agents import prompts
from moothall.checks.execution import SOLUTION
from moothall.client.work import Work
from moothall.models.prompt import Form, Passage, Prompt
from moothall.models.spec import ModelSpec
from moothall.protocol.content import Artifact, Completion
from moothall.protocol.moves import Conclude
from moothall.protocol.values import JsonObject
from moothall.reading.code import is_code, main_code, named_files


@dataclass(frozen=True)
class Voice:
    work: Work
    model: ModelSpec
    role: str
    writes: Form
    saves: str | None
    uses: Sequence[Passage] = ()
    """What its tools have given."""

    @property
    def context(self) -> Prompt:
        if self.work.kind == "task":
            return self._drafting
        prompt = prompts.turn(self.work, self.role)
        return replace(prompt, passages=(*prompt.passages, *self.uses))

    async def decide(self, purpose: str, question: str, shape: JsonObject) -> dict[str, Any]:
        return await self.work.meter.choose(
            self.model, self.context.asking(question, shape), purpose
        )

    async def speak(self, purpose: str, request: str) -> str:
        prompt = replace(self.context.asking(request), form="sentences")
        reply = await self.work.meter.ask(self.model, prompt, purpose)
        return reply.strip()

    async def draft(self) -> str:
        reply = await self.work.meter.ask(self.model, self._drafting, "draft", is_draft=True)
        return reply.strip()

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
        kept = [file for file in earlier if file.name not in files]
        return Completion(reply, artifacts=(*kept, *map(Artifact.of, files, files.values())))

    def conclusion(self, reply: str) -> Conclude:
        """With the files that others have made, unless the reply brings code to replace them."""
        own = self.completion(reply)
        kept = () if is_code(reply) and not own.artifacts else self._handed_on
        files = {file.name: file for file in (*kept, *own.artifacts)}
        return Conclude(own.text, artifacts=tuple(files.values()))

    @property
    def _handed_on(self) -> Sequence[Artifact]:
        """The work's files, without the asker's."""
        return self.work.artifacts[sum(bool(given.artifact) for given in self.work.brief.inputs) :]

    @property
    def _drafting(self) -> Prompt:
        return prompts.draft(self.work, self.role, self.uses, form=self.writes)
