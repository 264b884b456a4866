"""`Toolbox`: an agent's tools during one piece of work, with their uses and the files they made.

A use is known by its tool, its arguments and how often those have come up. If the work is delivered
again, a use whose outcome was recorded gives that outcome, and the tool does not run again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from moothall.errors import Refusal, SetupError
from moothall.protocol.values import Json, digest_of, json_text
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Observation, Source, ToolIntent, Use
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.invocation import GuardedAction, format_call, invoke
from moothall.tools.core.paging import Pager
from moothall.tools.core.tool import Tool


@dataclass(frozen=True)
class ToolOutcome:
    """What came of one use of a tool. As a string, it is a note for the model."""

    tool: str
    arguments: Json
    text: str
    """What the model is told: one page of the outcome, and the names of any files."""
    failed: bool
    files: tuple[str, ...]
    """The names of the files that the use made."""
    sources: tuple[Source, ...]
    """The passages that the use found, which can be cited."""
    raw_text: str
    """The tool's own text, uncut and without remarks."""

    def __str__(self) -> str:
        if isinstance(self.arguments, dict) and self.arguments.keys() == {"code"}:
            return f"You ran:\n```\n{self.arguments['code']}\n```\nIt gave this data:\n{self.text}"
        arguments = json_text(self.arguments)
        return f"You used {self.tool}({arguments}). It gave this data:\n{self.text}"


class Toolbox:
    """Offers actions to a model, and makes each use once. Create one with `open`."""

    def __init__(
        self, work: Work, actions: dict[str, GuardedAction], max_offered: int, pager: Pager
    ) -> None:
        self.shown_uses: set[str] = set()
        """The keys of the uses that the model's current conversation shows."""
        self.files: dict[str, Artifact] = {}
        """The files that the uses have made, by name."""
        self._work = work
        self._actions = actions
        self._max_offered = max_offered
        self._pager = pager
        self._offered_names = list(actions)
        self._uses = {use.intent.key: use for use in work.context.brief.uses}
        self._call_counts: Counter[str] = Counter()

    @classmethod
    async def open(
        cls, work: Work, tools: Sequence[Tool], *, max_offered: int, max_page_characters: int
    ) -> Self:
        """Return a toolbox. Of more than `max_offered` actions, it offers the best for the work."""
        actions: dict[str, GuardedAction] = {}
        for tool in tools:
            for action in await _actions_of(tool, work):
                if action.name in PAGING_TOOLS:
                    raise SetupError(f"Moothall has its own tool {action.name}. Rename yours.")
                if action.name in actions:
                    raise SetupError(f"Two tools are named {action.name}. Remove or rename one.")
                guarded = GuardedAction(action, tool.approval, tool.needs_originals, tool.syntax)
                actions[action.name] = guarded
        toolbox = cls(work, actions, max_offered, Pager(max_page_characters))
        await toolbox._recover_files()
        if len(actions) > max_offered:
            need = f"{work.prompt:.1000} {work.instruction:.300}"
            toolbox._offered_names = await toolbox._shortlist(need)
            toolbox._offer_builtin(toolbox.find_tools)
        return toolbox

    @property
    def offered(self) -> list[Action]:
        """The actions that the model is shown."""
        return [self._actions[name].action for name in self._offered_names]

    @property
    def queried_digests(self) -> frozenset[str]:
        """The digests of the files that the model reads through a tool."""
        actions = (guarded.action for guarded in self._actions.values())
        return frozenset(file.digest for action in actions for file in action.queried_files)

    @property
    def unseen(self) -> list[str]:
        """The files that the model has at most queried, and the outcomes that it read in part."""
        succeeded = {
            use.intent.tool
            for use in self._uses.values()
            if use.observation and not use.observation.failed
        }
        tools_by_file: dict[str, list[str]] = {}
        for name, guarded in self._actions.items():
            for file in guarded.action.queried_files:
                tools = tools_by_file.setdefault(file.name, [])
                if name in succeeded:
                    tools.append(name)
        files = [
            f"{file}, except through {' and '.join(tools)}" if tools else file
            for file, tools in tools_by_file.items()
        ]
        return [*files, *(f"a part of what {tool} gave" for tool in self._pager.partly_read)]

    @property
    def source_names(self) -> tuple[str, ...]:
        """The names of the sources that the uses have found, which an answer can cite."""
        observations = (use.observation for use in self._uses.values() if use.observation)
        return tuple(dict.fromkeys(source.name for each in observations for source in each.sources))

    @property
    def recap(self) -> list[str]:
        """A note on each use that the conversation does not show, and that a model might repeat."""
        return [_recap(use) for key, use in self._uses.items() if key not in self.shown_uses]

    async def use(self, name: str, arguments: Json) -> ToolOutcome:
        """Use a tool, or return the recorded outcome of this same use."""
        key = self._next_key(name, arguments)
        self.shown_uses.add(key)
        earlier = self._uses.get(key)
        # `find_tools` must run again, since its effect is on this toolbox.
        if earlier and earlier.observation and name != self.find_tools.__name__:
            return self._to_outcome(earlier.intent, earlier.observation)
        tries = earlier.intent.tries + 1 if earlier else 1
        intent = ToolIntent(key=key, tool=name, arguments=arguments, tries=tries)
        observation = await invoke(self._work, intent, self._actions, self._uses.values())
        self._uses[key] = Use(intent=intent, observation=observation)
        self._add_files(name, observation.artifacts)
        return self._to_outcome(intent, observation)

    async def find_tools(self, need: str) -> str:
        """You see only some of your tools. Say what you need, and those that fit are added."""
        found = await self._shortlist(need)
        self._offered_names = list(dict.fromkeys([*self._offered_names, *found]))
        return f"You can now use: {', '.join(found)}."

    def _next_key(self, name: str, arguments: Json) -> str:
        digest = digest_of([self._work.key, name, arguments])[:24]
        self._call_counts[digest] += 1
        return f"{digest}-{self._call_counts[digest]}"

    async def _recover_files(self) -> None:
        """Fetch the files that tools made for the last rejected draft, and earlier in this work."""
        context = self._work.context
        if rejections := context.brief.rejections:
            draft = rejections[-1].content
            with suppress(Refusal):  # it was another member's draft
                for file in await context.fetch_artifacts(draft.artifacts):
                    is_spelt_out = file.content.strip() in draft.text.encode()
                    if not is_spelt_out:
                        self.files[file.name] = file
        for use in self._uses.values():
            if use.observation:
                made = await context.fetch_artifacts(use.observation.artifacts)
                self._add_files(use.intent.tool, made)

    def _add_files(self, tool: str, made: Sequence[Artifact]) -> None:
        if made and tool in self._actions and self._actions[tool].action.replaces_files:
            self.files = {}
        self.files |= {file.name: file for file in made}

    def _to_outcome(self, intent: ToolIntent, observation: Observation) -> ToolOutcome:
        page = observation.full_text
        if len(page) > self._pager.page_size:
            page = self._pager.first_page(intent.tool, page)
            self._offer_builtin(self._pager.read_more)
        names = tuple(file.name for file in observation.artifacts)
        heading = "Error:" if observation.failed else ""
        saved = f"It saved: {', '.join(names)}." if names else ""
        return ToolOutcome(
            tool=intent.tool,
            arguments=intent.arguments,
            text="\n".join(filter(None, (heading, page, saved))) or "Done.",
            failed=observation.failed,
            files=names,
            sources=observation.sources,
            raw_text=observation.text,
        )

    def _offer_builtin(self, function: Callable[..., Any]) -> None:
        if function.__name__ not in self._actions:
            self._actions[function.__name__] = GuardedAction(Action(function, idempotent=True))
            self._offered_names.append(function.__name__)

    async def _shortlist(self, need: str) -> list[str]:
        from moothall.search.shortlist import shortlist

        descriptions = {name: each.action.description for name, each in self._actions.items()}
        descriptions.pop(self.find_tools.__name__, None)
        return await run_in_thread(shortlist, descriptions, need, self._max_offered)


async def _actions_of(tool: Tool, work: Work) -> Sequence[Action]:
    """Return the tool's actions. If its arguments get originals, so do the files it queries."""
    actions = await tool.actions(work)
    queried = {file.digest for action in actions for file in action.queried_files}
    if not (queried and tool.needs_originals and work.context.redactor):
        return actions
    files = [
        await work.context.restorer.restore_file(file) if file.digest in queried else file
        for file in work.artifacts
    ]
    restored_actions = await tool.actions(replace(work, artifacts=files))
    for restored, redacted in zip(restored_actions, actions, strict=True):
        restored.queried_files = redacted.queried_files  # with the digests that the room knows
    return restored_actions


def _recap(use: Use) -> str:
    result = "It was interrupted."
    if use.observation:
        result = f"It gave this data:\n{use.observation.full_text:.1000}"
    return f"Earlier you used {format_call(use.intent):.500}. {result}"
