"""A model with instructions as an agent. It can answer, question or validate."""

from collections.abc import Sequence
from typing import Literal, cast

from moothall.agents import prompts
from moothall.checks.execution import SOLUTION
from moothall.checks.opinions import opinion
from moothall.client.kit import Kit
from moothall.client.work import Work
from moothall.models.spec import Ladder, ModelChoice, ModelSpec
from moothall.protocol.cards import Card, handle_for
from moothall.protocol.content import Artifact, Completion
from moothall.protocol.moves import Conclude, Say
from moothall.reading.code import main_code, named_files
from moothall.reading.options import Options
from moothall.reading.replies import extract_json


class Profile(Options):
    description: str = ""
    skills: tuple[str, ...] = ()
    instructions: str = ""
    model: Ladder | None = None
    writes: Literal["text", "python"] = "text"


class Agent:
    """A model with instructions.

    `model` defaults to the team's. With a list, each rejection moves one model up. With
    `writes="python"` the answer is the code of a reply without its prose, and a solution.py.
    """

    def __init__(
        self,
        name: str,
        *,
        description: str = "",
        skills: Sequence[str] = (),
        instructions: str = "",
        model: ModelChoice | None = None,
        writes: Literal["text", "python"] = "text",
    ) -> None:
        self.name = name
        self._profile = profile = Profile.checked(
            description=description,
            skills=skills,
            instructions=instructions,
            model=model,
            writes=writes,
        )
        self.card = Card(
            handle=handle_for(name), name=name, description=description, skills=profile.skills
        )

    @property
    def models(self) -> tuple[ModelSpec, ...] | None:
        return self._profile.model

    def fingerprint(self) -> object:
        return self._profile.model_dump_json(fallback=repr)

    async def prepare(self, kit: Kit) -> None:
        for model in kit.models(self.models):
            await kit.model(model)

    async def perform(self, work: Work) -> object:
        ladder = work.meter.kit.models(self.models)
        model = ladder[min(work.attempt, len(ladder)) - 1]
        role = self._profile.instructions or prompts.role(self.card)
        if work.draft is not None:
            return await opinion(work, ladder[-1], role, "verdict")
        if work.kind == "turn":
            return await self._move(work, model, role)
        prompt = prompts.task(work, role, only_code=self._profile.writes == "python")
        reply = await work.meter.ask(model, prompt, "draft", is_draft=True)
        return self._completion(reply.strip())

    async def _move(self, work: Work, model: ModelSpec, role: str) -> Say | Conclude:
        prompt = prompts.turn(work, role)
        reply = await work.meter.ask(model, prompt, "move")
        move = cast(dict[str, str], extract_json(reply, prompt.schema or {}))
        if move["move"] == "conclude":
            return Conclude()
        return Say(move.get("prompt", ""), instruction=move.get("instruction", ""))

    def _completion(self, reply: str) -> Completion:
        files = named_files(reply)
        if self._profile.writes == "python":
            if code := main_code(reply).strip():
                files.setdefault(SOLUTION, f"{code}\n")
            if set(files) == {SOLUTION}:
                reply = files[SOLUTION].strip()
        return Completion(reply, artifacts=tuple(map(Artifact.of, files, files.values())))
