"""`Mind`: the interface through which a strategy uses an agent's model, tools and memory.

Each step has a key that is the same whenever the work reaches that step again. So after a crash or
a pause, a strategy runs from its start, and its recorded calls are replayed and not repeated.
"""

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
from moothall.protocol.values import Json, JsonObject, digest_of
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.outcome import ToolOutcome
from moothall.tools.core.toolbox import Toolbox

if TYPE_CHECKING:
    from moothall.memory.agent_memory import AgentMemory

Notes = Iterable[object] | ToolOutcome
"""Shown to the model after the work itself, each as its text."""


class Mind:
    """An agent's model, tools and memory, for one piece of work."""

    work: Work
    """The work in hand."""

    def __init__(self, role: ModelRole, memory: "AgentMemory | None") -> None:
        self.work = role.work
        self.model = role.model
        self._role = role
        self._memory = memory
        self._models = role.work.context.models
        self._step_counts: Counter[str] = Counter()

    @property
    def is_small(self) -> bool:
        """Whether the model needs one narrow decision at a time."""
        return self.model.is_small

    @property
    def toolbox(self) -> Toolbox | None:
        """For Moothall's own strategies."""
        return self._role.toolbox

    @property
    def tools(self) -> dict[str, str]:
        """The tools' descriptions, by name. All but a small model get the arguments' schema too."""
        shows_schemas = tuning_for(self.model).shows_tool_schemas
        return {
            name: f"{action.description} {json.dumps(action.schema) if shows_schemas else ''}"
            for name, action in self._actions.items()
        }

    async def think(
        self, request: str, notes: Notes = (), *, brief: bool = False, vary: bool = False
    ) -> str:
        """Return the model's reply, and record it as a thought.

        `brief` holds the local model to a few sentences, and `vary` asks for a fresh sample.
        """
        prompt, purpose = self._build_prompt(request, notes, None, vary)
        if brief:
            prompt = replace(prompt, form="sentences")
        return await self._ask_and_note(prompt, purpose)

    async def decide(
        self, request: str, schema: JsonObject, notes: Notes = (), *, vary: bool = False
    ) -> dict[str, Any]:
        """Return the model's reply, as an object that follows this JSON Schema."""
        prompt, purpose = self._build_prompt(request, notes, schema, vary)
        return await self._models.ask_for_object(self.model, prompt, purpose)

    async def imitate(self, instruction: str, examples: Mapping[str, str], request: str) -> str:
        """Return the model's reply after example requests and replies. It sees nothing else."""
        passages = []
        for example, reply in examples.items():
            passages += [Passage(example, whole=True), Passage(reply, "assistant", whole=True)]
        vary = self._role.base_prompt.vary
        prompt = Prompt(instruction, (*passages, Passage(request)), vary=vary)
        return await self._ask_and_note(prompt, self._purpose(instruction, request))

    async def note(self, text: str) -> None:
        """Record a thought of your own."""
        text = shorten(text, 50_000)
        await self.work.context.record_thought(self._step_key(text), text)

    async def arguments(
        self, tool: str, aim: str, notes: Notes = (), *, vary: bool = False
    ) -> Json:
        """Return the arguments that the model would give the tool for this aim."""
        action = self._actions.get(tool)
        if action is None:
            raise SetupError(f"The agent has no tool {tool}. {suggest_name(tool, self._actions)}")
        if action.parameters == ["code"]:  # a model writes code far better outside of JSON
            request = f"{action.description}\n\nWrite the script, as one block of code. {aim}"
            prompt, purpose = self._build_prompt(request.strip(), notes, None, vary)
            reply = await self._models.ask(self.model, replace(prompt, form="script"), purpose)
            return {"code": fenced_code(reply)}
        names = ", ".join(f"`{name}`" for name in action.parameters)
        request = f"Give the arguments for {tool}: {names}. {action.description}\n{aim}".strip()
        try:
            return await self.decide(request, action.schema, notes, vary=vary)
        except ModelError as error:  # using the tool with this text tells the model what was wrong
            return str(error)

    async def use(self, tool: str, arguments: Json) -> ToolOutcome:
        """Use a tool, and return the outcome, which can also serve as a note."""
        if self._role.toolbox is None:
            raise SetupError(f"The agent has no tool {tool}. Give it `tools`.")
        return await self._role.toolbox.use(tool, arguments)

    async def remember(self, lesson: str) -> None:
        """Store a lesson, which is recalled for requests like this one."""
        if self._memory is None:
            raise SetupError("The agent has no memory to keep a lesson in. Set `memory: true`.")
        await self._memory.save_lesson(lesson)

    @property
    def _actions(self) -> dict[str, Action]:
        toolbox = self._role.toolbox
        return {action.name: action for action in toolbox.offered} if toolbox else {}

    async def _ask_and_note(self, prompt: Prompt, purpose: str) -> str:
        thought = (await self._models.ask(self.model, prompt, purpose)).strip()
        await self.note(thought)
        return thought

    def _build_prompt(
        self, request: str, notes: Notes, schema: JsonObject | None, vary: bool
    ) -> tuple[Prompt, str]:
        """Return the prompt for a request, and the purpose under which its call is recorded."""
        if isinstance(notes, str | ToolOutcome):
            notes = [notes]
        note_texts = [str(note) for note in notes]
        recap = self._role.toolbox.recap() if self._role.toolbox else []
        base = self._role.base_prompt
        passages = (*base.passages, *map(Passage, [*recap, *note_texts]))
        prompt = replace(base, passages=passages, vary=vary or base.vary)
        return prompt.with_question(request, schema), self._purpose(request, *note_texts)

    def _purpose(self, *texts: str) -> str:
        return f"draft thought {self._step_key(list(texts))}"

    def _step_key(self, content: Json) -> str:
        """Return a key from the step's content, and from how often that content has come up."""
        digest = digest_of(content)[:12]
        self._step_counts[digest] += 1
        return f"{digest}-{self._step_counts[digest]}"
