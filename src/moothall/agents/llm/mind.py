"""What a strategy works with. All that it does here is recorded, counted, and done only once."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from moothall.agents.llm.model_role import ModelRole
from moothall.errors import ModelError, SetupError, suggest_name
from moothall.formats.text import shorten
from moothall.models.prompt import Passage, Prompt
from moothall.parsing.code.layout import fenced_code
from moothall.protocol import requests
from moothall.protocol.values import Json, JsonObject, digest_of
from moothall.runtime.work import Work
from moothall.tools.core.tool import Action
from moothall.tools.core.toolbox import ToolOutcome

if TYPE_CHECKING:
    from moothall.memory.agent_memory import AgentMemory

Notes = Iterable[object] | ToolOutcome
"""Shown to the model after the work itself, each as its text."""


class Mind:
    """An agent's model, tools and memory, at one piece of work."""

    work: Work

    def __init__(self, voice: ModelRole, keeper: "AgentMemory | None") -> None:
        self.work, self.model, self._voice, self._keeper = voice.work, voice.model, voice, keeper
        self._times: Counter[str] = Counter()

    @property
    def is_small(self) -> bool:
        """Whether the model needs one narrow decision at a time."""
        return self.model.is_small

    @property
    def tools(self) -> dict[str, str]:
        """Their descriptions, by name. All but a small model get the arguments' schema too."""
        return {
            name: f"{action.description} {'' if self.is_small else json.dumps(action.schema)}"
            for name, action in self._actions.items()
        }

    async def think(
        self, request: str, notes: Notes = (), *, brief: bool = False, vary: bool = False
    ) -> str:
        """The model's reply, which is recorded as a thought. With `vary`, a fresh sample."""
        prompt, purpose = self._asking(request, notes, None, vary)
        return await self._thought(replace(prompt, form="sentences") if brief else prompt, purpose)

    async def decide(
        self, request: str, schema: JsonObject, notes: Notes = (), *, vary: bool = False
    ) -> dict[str, Any]:
        """The model's reply, as an object that follows this JSON Schema."""
        prompt, purpose = self._asking(request, notes, schema, vary)
        return await self.work.meter.ask_for_object(self.model, prompt, purpose)

    async def imitate(self, instruction: str, examples: Mapping[str, str], request: str) -> str:
        """The model's reply after these examples of requests and replies. It sees nothing else."""
        shown = (
            passage
            for asked, reply in examples.items()
            for passage in (Passage(asked, whole=True), Passage(reply, "assistant", whole=True))
        )
        prompt = Prompt(instruction, (*shown, Passage(request)), vary=self._voice.base_prompt.vary)
        return await self._thought(prompt, self._purpose(instruction, request))

    async def note(self, text: str) -> None:
        """Record a thought of your own."""
        line, text = self.work.context, shorten(text, 50_000)
        await line.client.hub.request(
            requests.Think(lease=line.lease, key=self._key(text), text=text)
        )

    async def arguments(
        self, tool: str, aim: str, notes: Notes = (), *, vary: bool = False
    ) -> Json:
        """Those that the model would give the tool, for this aim."""
        if (action := self._actions.get(tool)) is None:
            raise SetupError(f"The agent has no tool {tool}. {suggest_name(tool, self._actions)}")
        if action.parameters == ["code"]:  # which a model writes far better outside of JSON
            request = f"{action.description}\n\nWrite the script, as one block of code. {aim}"
            prompt, purpose = self._asking(request.strip(), notes, None, vary)
            prompt = replace(prompt, form="script")
            return {"code": fenced_code(await self.work.meter.ask(self.model, prompt, purpose))}
        request = f"Give the arguments for {tool}. {action.description}\n{aim}".strip()
        try:
            return await self.decide(request, action.schema, notes, vary=vary)
        except ModelError as error:  # they do not fit, which the use will tell the model
            return str(error)

    async def use(self, tool: str, arguments: Json) -> ToolOutcome:
        """The outcome has `text`, `failed`, `files` and `sources`, and can serve as a note."""
        if self._voice.toolbox is None:
            raise SetupError(f"The agent has no tool {tool}. Give it `tools`.")
        return await self._voice.toolbox.use(tool, arguments)

    async def remember(self, lesson: str) -> None:
        """Keep a lesson, which is recalled for requests like this one."""
        if self._keeper is None:
            raise SetupError("The agent has no memory to keep a lesson in. Set `memory: true`.")
        await self._keeper.save_lesson(lesson)

    @property
    def _actions(self) -> dict[str, Action]:
        toolbox = self._voice.toolbox
        return {action.name: action for action in toolbox.offered} if toolbox else {}

    async def _thought(self, prompt: Prompt, purpose: str) -> str:
        thought = (await self.work.meter.ask(self.model, prompt, purpose)).strip()
        await self.note(thought)
        return thought

    def _asking(
        self, request: str, notes: Notes, schema: JsonObject | None, vary: bool
    ) -> tuple[Prompt, str]:
        notes = [notes] if isinstance(notes, str | ToolOutcome) else notes
        texts, context = [str(note) for note in notes], self._voice.base_prompt
        recap = self._voice.toolbox.recap if self._voice.toolbox else []
        passages = (*context.passages, *map(Passage, [*recap, *texts]))
        prompt = replace(context, passages=passages, vary=vary or context.vary)
        return prompt.with_question(request, schema), self._purpose(request, *texts)

    def _purpose(self, *texts: str) -> str:
        return f"draft thought {self._key(list(texts))}"

    def _key(self, what: Json) -> str:
        """The same whenever the work comes to this step again."""
        self._times[digest := digest_of(what)[:12]] += 1
        return f"{digest}-{self._times[digest]}"
